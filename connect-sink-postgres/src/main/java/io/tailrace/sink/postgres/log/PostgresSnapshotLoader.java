package io.tailrace.sink.postgres.log;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Table;
import io.tailrace.core.sink.api.SnapshotLoader;
import io.tailrace.sink.postgres.snapshot.SnapshotPublisher;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Loads snapshots into staging tables, and publishes them. */
final class PostgresSnapshotLoader implements SnapshotLoader {
  private static final Logger LOG = LoggerFactory.getLogger(PostgresSnapshotLoader.class);

  private final SessionState work;
  private final String log;
  private final SnapshotPublisher publisher;

  /** The tables whose staging tables are known to have the index on their key. */
  private final Set<String> indexed = new HashSet<>();

  PostgresSnapshotLoader(SessionState work, String log) {
    this.work = work;
    this.log = log;
    this.publisher = new SnapshotPublisher(work.schema, work.staging, work.writer::transfer);
  }

  @Override
  public void begin(Table table) throws SQLException {
    work.tables.setCopiedRows(table.id(), 0);
    indexed.remove(table.id());
    work.router.alter(List.of(table.id()), unused -> work.staging.begin(table));
  }

  @Override
  public void load(Layout layout, String lines) throws SQLException {
    String table = layout.table();
    long rows =
        work.writer.load(work.router.copy(table), layout, work.oids.inStaging(layout, lines));
    work.tables.setCopiedRows(table, work.tables.copiedRows(table) + rows);
    work.counts.addCopied(rows);
  }

  @Override
  public void backfill(Entry.BackfillWrite write) throws SQLException {
    Change change = write.change();
    String table = change.layout().table();
    if (indexed.add(table)) {
      work.router.alter(List.of(table), unused -> work.staging.indexKey(table));
    }
    work.writer.write(work.router.copy(table), work.oids.inStaging(change), work.position);
    work.counts.add(change.operation());
  }

  @Override
  public void reshape(Table table) throws SQLException {
    indexed.remove(table.id());
    work.router.alter(List.of(table.id()), unused -> work.staging.reshape(table));
  }

  @Override
  public void end(List<Table> tables) throws SQLException {
    for (Table table : tables) {
      work.tables.named(table.id(), table.label());
      work.deadLetters.endSnapshot(table);
    }
    work.router.alter(
        tables.stream().map(Table::id).toList(),
        unused -> publisher.publish(tables, Objects.toString(work.position, "")));
    for (Table table : tables) {
      long rows = work.tables.copiedRows(table.id());
      LOG.info("Copied {} from topic {}: {} rows", table.label(), log, rows);
    }
  }

  @Override
  public void discard(String table) throws SQLException {
    work.router.alter(unused -> work.staging.discard(table));
    work.deadLetters.discardSnapshot(table);
  }
}
