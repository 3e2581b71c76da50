package io.tailrace.sink.postgres.log;

import io.tailrace.postgres.Queries;
import io.tailrace.sink.postgres.schema.TargetSchema;
import io.tailrace.sink.postgres.schema.graph.TableFailures;
import io.tailrace.sink.postgres.snapshot.StagingTables;
import io.tailrace.sink.postgres.table.TargetTable;
import io.tailrace.sink.postgres.write.RowWriter;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where each table's rows go, for as long as no DDL has changed that. All DDL passes here, so that
 * the rows before it are written first.
 */
final class TableRouter {
  private final TargetSchema schema;
  private final StagingTables staging;
  private final RowWriter writer;
  private final Map<String, TargetTable> live = new HashMap<>();
  private final Map<String, TargetTable> staged = new HashMap<>();
  private long version;

  /** Work on the target's schema. */
  @FunctionalInterface
  interface Ddl {
    void run(TargetSchema schema) throws SQLException;
  }

  TableRouter(TargetSchema schema, StagingTables staging, RowWriter writer) {
    this.staging = staging;
    this.schema = schema;
    this.writer = writer;
    this.version = schema.version();
  }

  /** Null if the command that should have created the table was set aside. */
  @Nullable TargetTable live(String id) throws SQLException {
    TargetTable table = live.get(id);
    if (table == null && schema.has(id)) {
      table = schema.table(id);
      live.put(id, table);
    }
    return table;
  }

  TargetTable staging(String id) throws SQLException {
    TargetTable table = staged.get(id);
    if (table == null) {
      table = staging.target(id);
      staged.put(id, table);
    }
    return table;
  }

  void alter(Ddl ddl) throws SQLException {
    writer.settle();
    ddl.run(schema);
    refresh();
  }

  /**
   * Like {@link #alter(Ddl)}, for work that a new snapshot or a drop of these tables makes
   * needless.
   */
  void alter(List<String> tables, Ddl ddl) throws SQLException {
    try {
      alter(ddl);
    } catch (SQLException e) {
      throw TableFailures.of(tables, e);
    }
  }

  /** Like {@link #alter(List, Ddl)}, with a result. */
  <T> T call(List<String> tables, Queries.Work<T> work) throws SQLException {
    try {
      return call(work);
    } catch (SQLException e) {
      throw TableFailures.of(tables, e);
    }
  }

  <T> T call(Queries.Work<T> work) throws SQLException {
    writer.settle();
    T result = work.run();
    refresh();
    return result;
  }

  /**
   * Forgets what DDL may have changed. The writer must have no rows buffered. Only the touched
   * tables' writers read the catalog again. Routes come from the graph and all go, since finding
   * one also checks that no other object's change has broken its table.
   */
  void refresh() {
    if (version != schema.version()) {
      version = schema.version();
      live.clear();
      staged.clear();
      schema.takeTouched().ifPresentOrElse(writer::forgetTables, writer::forgetTables);
    }
  }
}
