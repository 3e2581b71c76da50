package io.tailrace.sink.postgres.schema;

import io.tailrace.core.model.Description;
import io.tailrace.core.model.Table;
import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.Sessions;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.sink.postgres.config.DdlMode;
import io.tailrace.sink.postgres.config.Naming;
import io.tailrace.sink.postgres.schema.model.SchemaOptions;
import io.tailrace.sink.postgres.snapshot.SnapshotPublisher;
import io.tailrace.sink.postgres.snapshot.StagingTables;
import io.tailrace.sink.postgres.state.StateSchema;
import io.tailrace.sink.postgres.table.TargetTable;
import io.tailrace.sink.postgres.write.RowWriter;
import io.tailrace.sink.postgres.write.WriteOptions;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Drives one log's {@link TargetSchema} as the sink does, and loads it anew after each commit. */
public final class Replay implements AutoCloseable {
  public final TestDatabase target;
  private final String log;
  private final Connection connection;
  private SchemaOptions options;

  public Replay(SchemaOptions options) throws SQLException {
    this(TestServer.shared().createDatabase(), "log", options);
  }

  Replay(TestDatabase target, String log, SchemaOptions options) throws SQLException {
    this.target = target;
    this.log = log;
    this.options = options;

    connection = Sessions.open(ConnectionUrl.parse(target.uri()), "test");

    execute("SET session_replication_role = replica");
    connection.setAutoCommit(false);
    StateSchema.install(connection);
  }

  interface Calls {
    void make(TargetSchema schema) throws SQLException;
  }

  public static SchemaOptions options(DdlMode mode, Naming naming) {
    return new SchemaOptions(mode, naming, false, false, null);
  }

  /**
   * A plain table whose columns are given as {@code id name type}, with a * on those of the key.
   */
  public static Table table(String id, String name, String... columns) {
    List<Table.Column> all = new ArrayList<>();
    List<String> key = new ArrayList<>();
    for (String column : columns) {
      String[] parts = column.replace("*", "").split(" ", 3);
      all.add(
          new Table.Column(Integer.parseInt(parts[0]), parts[1], parts[2], column.endsWith("*")));
      if (column.endsWith("*")) {
        key.add(parts[1]);
      }
    }
    String[] parts = name.split("\\.", 2);
    return Table.plain(id, parts[0], parts[1], all, key, "f");
  }

  void restartWith(SchemaOptions changed) {
    options = changed;
  }

  void transaction(Calls calls) throws SQLException {
    try {
      TargetSchema schema = TargetSchema.load(connection, log, options);
      calls.make(schema);
      do {
        schema.save();
        connection.commit();
      } while (schema.committed());
    } finally {
      connection.rollback();
    }
  }

  public void describe(Description... descriptions) throws SQLException {
    transaction(schema -> schema.describe(List.of(descriptions)));
  }

  void invalidate(Table table) throws SQLException {
    transaction(schema -> schema.setLive(table.id(), false));
  }

  /** Copies a table whose rows are given as what follows VALUES. */
  public void copy(Table table, String rows) throws SQLException {
    beginCopy(table, rows);
    endCopy(table);
  }

  void beginCopy(Table table, String rows) throws SQLException {
    transaction(
        schema -> {
          StagingTables staging = new StagingTables(schema);
          staging.begin(table);
          TargetTable copy = staging.target(table.id());
          execute("INSERT INTO " + Quote.name(copy.schema(), copy.name()) + " VALUES " + rows);
        });
  }

  void endCopy(Table table) throws SQLException {
    RowWriter writer =
        new RowWriter(
            connection,
            new WriteOptions(options.naming(), options.softDeletes()),
            refusal -> {
              throw refusal.toException();
            });
    transaction(
        schema ->
            new SnapshotPublisher(schema, new StagingTables(schema), writer)
                .publish(List.of(table), "0/42", Set.of()));
  }

  void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  List<String> rows(String table) {
    return target.query("SELECT * FROM " + table + " ORDER BY 1");
  }

  /** Columns with their types, then the primary key. */
  String shape(String table) {
    return target.queryOne(
        """
        SELECT concat_ws('; ',
          string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum),
          (SELECT pg_get_constraintdef(oid) FROM pg_constraint
           WHERE conrelid = attrelid AND contype = 'p'))
        FROM pg_attribute WHERE attrelid = ?::regclass AND attnum > 0 AND NOT attisdropped
        GROUP BY attrelid""",
        table);
  }

  @Override
  public void close() throws SQLException {
    connection.close();
    target.close();
  }
}
