package io.tailrace.sink.postgres.schema;

import io.tailrace.core.model.Table;
import io.tailrace.core.sink.api.TableException;
import io.tailrace.sink.postgres.config.DdlMode;
import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import io.tailrace.sink.postgres.schema.model.SchemaOptions;
import io.tailrace.sink.postgres.schema.ownership.EventTableClaims;
import io.tailrace.sink.postgres.table.TableFacts;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Applies descriptions of tables that change events fill. Several tasks write to such a table, and
 * old events may follow newer ones. So, unlike for a log, no graph is stored: each description is
 * reconciled with the table as the target has it, which adds columns and never drops or alters one.
 */
public final class EventSchema {
  /** No topic has this name. */
  private static final String NO_LOG = "";

  private final Connection connection;
  private final SchemaOptions options;
  private final EventTableClaims claims;

  public EventSchema(Connection connection, SinkConfig config) throws SQLException {
    this.connection = connection;
    this.options =
        new SchemaOptions(
            DdlMode.TABLES,
            config.naming(),
            config.softDeletes(),
            config.replacesExistingRows(),
            null);
    this.claims = new SchemaComponents(connection, NO_LOG, options).events;
  }

  public EventTableClaims claims() {
    return claims;
  }

  /**
   * Creates a table whose claim was admitted, or adds the columns that it lacks. Returns whether
   * there was anything to do.
   *
   * @param existing null if the target has no such table
   * @throws IllegalArgumentException if no table could have these columns
   */
  public boolean extend(Table description, @Nullable TableFacts existing) throws SQLException {
    SchemaComponents schema = new SchemaComponents(connection, NO_LOG, options);
    schema.translator.take(List.of(description), true);
    Node table = schema.graph.node(description.id());
    if (table.defect != null) {
      // A resync mends no record that is in the topic already.
      throw new IllegalArgumentException(table.defect.replaceFirst(", then run `tailrace.*", ""));
    }
    if (existing != null
        && table.want().columns().stream()
            .allMatch(column -> existing.columns().containsKey(column.name()))) {
      return false;
    }
    try {
      reconcile(schema, table, existing != null);
    } catch (SQLException e) {
      // The log's remedies name a resync, and assume a stored graph. Here DDL by hand is as good.
      if ((e instanceof TableException ? e.getCause() : e) instanceof SchemaException refused
          && refused.statement() != null) {
        throw new SQLException(
            "Cannot mirror %s: the target refused [%s] with: %s. Remove the cause or make the change by hand, then restart the task."
                .formatted(refused.object(), refused.statement(), refused.reason()),
            refused.getSQLState(),
            e);
      }
      throw e;
    }
    return true;
  }

  private static void reconcile(SchemaComponents schema, Node table, boolean exists)
      throws SQLException {
    table.live = true;
    schema.reconciler.provideFor(table, schema.graph.names().label(table));
    schema.graph.place(table, schema.graph.names().destination(table).orElseThrow());
    if (exists) {
      schema.tables.adopt(table, Optional.empty());
    } else {
      schema.tables.create(table);
      // The events' claim stands in the place of a log's.
      schema.ownership.remove(table, table.where());
    }
    schema.graph.revisit(table);
    schema.reconciler.run();
  }
}
