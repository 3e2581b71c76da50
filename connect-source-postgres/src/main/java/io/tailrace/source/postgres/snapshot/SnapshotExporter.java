package io.tailrace.source.postgres.snapshot;

import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.runtime.Pool;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Sessions;
import io.tailrace.source.postgres.config.PostgresSettings;
import io.tailrace.source.postgres.ddl.SnapshotDescriber;
import io.tailrace.source.postgres.jdbc.PostgresConnections;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/**
 * Takes a task's database snapshots, one at a time, and owns the connections that read them. Those
 * outlast a reconnect of the stream, so that it costs no table snapshot.
 */
public final class SnapshotExporter implements AutoCloseable {
  /** The time-outs take a frozen worker's locks away, whether it was reading or about to. */
  private static final String READER_SETTINGS =
      """
      SET max_parallel_workers_per_gather = 0;
      SET lock_timeout = '20s';
      SET idle_in_transaction_session_timeout = '30s';
      SET tcp_user_timeout = '30s'
      """;

  private final PostgresConnections server;
  private final Pool<Connection> connections;

  public SnapshotExporter(PostgresSettings settings) {
    server = new PostgresConnections(settings.url(), "tailrace copy " + settings.catalog().slot());
    connections = new Pool<>(server.preparedBy(READER_SETTINGS), SnapshotExporter::end);
  }

  /**
   * The database as of a temporary slot's consistent point, which is a position in the stream. The
   * replication connection can be closed afterwards, which frees the slot.
   */
  public Snapshot take(Connection replication, SnapshotDescriber describer, Set<String> tables)
      throws SQLException {
    String create =
        "CREATE_REPLICATION_SLOT tailrace_copy_%s TEMPORARY LOGICAL pgoutput (SNAPSHOT 'export')"
            .formatted(UUID.randomUUID().toString().replace("-", ""));
    Map.Entry<String, String> slot =
        Queries.list(
                replication,
                create,
                row -> Map.entry(row.getString("consistent_point"), row.getString("snapshot_name")))
            .get(0);
    Position position = Position.parse(slot.getKey());
    // One idle transaction, which locks no table, keeps the snapshot alive after the slot has gone.
    Connection holder = connections.open(server::ordinary);
    Runnable release =
        () -> {
          connections.end(holder);
          connections.endIdle();
        };
    try {
      SnapshotReader.begin(holder, slot.getValue());
      SnapshotReader reader =
          new SnapshotReader(connections, Queries.text(holder, "SELECT pg_export_snapshot()"));
      List<Description> descriptions =
          reader.inSnapshot(connection -> describer.describe(connection, position, tables));
      describer.awaitAnnounced();
      return new ExportedSnapshot(position, descriptions, reader, describer, release);
    } catch (SQLException | RuntimeException e) {
      release.run();
      throw e;
    }
  }

  private record ExportedSnapshot(
      Position position,
      List<Description> descriptions,
      SnapshotReader reader,
      SnapshotDescriber describer,
      Runnable release)
      implements Snapshot {
    @Override
    public List<Chunk> chunks(Table table) throws SQLException {
      return reader.onTable(
          table,
          connection -> new TableScan(reader, describer, connection, table).ranges(connection));
    }

    @Override
    public void close() {
      release.run();
    }
  }

  /** Logs out first, since the server logs a connection that is only cut. */
  private static void end(Connection connection) {
    try {
      connection.close();
    } catch (SQLException e) {
      Sessions.abort(connection);
    }
  }

  @Override
  public void close() {
    connections.close();
  }
}
