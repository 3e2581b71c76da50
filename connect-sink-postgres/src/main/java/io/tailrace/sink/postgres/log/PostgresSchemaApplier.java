package io.tailrace.sink.postgres.log;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Table;
import io.tailrace.core.sink.api.SchemaApplier;
import io.tailrace.sink.postgres.schema.TargetSchema;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** Hands DDL to the {@link TargetSchema}, after the rows that precede it. */
record PostgresSchemaApplier(SessionState work) implements SchemaApplier {

  @Override
  public void startOver() throws SQLException {
    work.router.alter(TargetSchema::startOver);
    work.deadLetters.startOver();
  }

  @Override
  public Optional<String> obstacle(String table) throws SQLException {
    return work.router.call(() -> work.schema.obstacle(table));
  }

  @Override
  public boolean describe(List<Description> descriptions) throws SQLException {
    work.rows.awaitRespelled(descriptions);
    for (Description description : descriptions) {
      if (description instanceof Table table) {
        work.tables.setName(table.id(), table.label());
        // To the source that table is finished, so it sends no reshape.
        if (work.snapshots.hasEnded(table.id()) && work.conflicts.isNews(table)) {
          work.queue.add(table.id(), new Entry.BackfillReshape(table));
        }
      }
    }
    return work.router.call(() -> work.schema.describe(descriptions));
  }

  @Override
  public void create(String table) throws SQLException {
    work.router.alter(List.of(table), schema -> schema.create(table));
  }

  @Override
  public void keep(Table table, boolean create) throws SQLException {
    work.router.alter(List.of(table.id()), schema -> schema.keep(table, create));
  }

  @Override
  public void setLive(String table, boolean live) throws SQLException {
    work.router.alter(schema -> schema.setLive(table, live));
  }
}
