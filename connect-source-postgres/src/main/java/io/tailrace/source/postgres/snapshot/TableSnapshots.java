package io.tailrace.source.postgres.snapshot;

import io.tailrace.core.model.Json;
import io.tailrace.core.runtime.Pool;
import io.tailrace.core.selection.Selection;
import io.tailrace.core.source.api.Chunk;
import io.tailrace.core.source.api.RereadRequest;
import io.tailrace.core.source.api.Rows;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Sessions;
import io.tailrace.source.postgres.config.PostgresSettings;
import io.tailrace.source.postgres.jdbc.PostgresConnections;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A task's snapshots, and the connections that read them. Those outlast a reconnect of the stream,
 * so that it costs no table its snapshot.
 */
public final class TableSnapshots implements AutoCloseable {
  /** The time-outs take a frozen worker's locks away, whether it was reading or about to. */
  private static final String READER_SETTINGS =
      """
      SET default_transaction_read_only = on;
      SET max_parallel_workers_per_gather = 0;
      SET lock_timeout = '20s';
      SET idle_in_transaction_session_timeout = '30s';
      SET tcp_user_timeout = '30s'
      """;

  private static final TextDependencies NONE = new TextDependencies(Map.of());

  private final TableAccess reader;
  private final SnapshotExporter exporter;
  private final Selection selection;

  /** Whether rows and changes are applied in the order of writing, as in Debezium's format. */
  private final boolean interleaved;

  /** By table, as of its last description by a snapshot. */
  private final Map<String, TextDependencies> dependencies = new ConcurrentHashMap<>();

  private final Map<String, RowBudget> rereads = new ConcurrentHashMap<>();

  /** Lends a replication connection, and closes it afterwards. */
  public interface Replication {
    <T> T lend(Pool.Work<Connection, T> work) throws SQLException;
  }

  /**
   * Opens nothing yet.
   *
   * @param links gives that of the stream's present session, or fails transiently
   */
  public TableSnapshots(PostgresSettings settings, Queries.Work<StreamLink> links) {
    PostgresConnections server =
        new PostgresConnections(settings.url(), "tailrace copy " + settings.catalog().slot());
    selection = settings.catalog().selection();
    interleaved = !settings.catalog().breaksTables();
    reader =
        new TableAccess(
            new Pool<>(server.preparedBy(READER_SETTINGS), TableSnapshots::end),
            links,
            new StreamedCommits(),
            new Waits(),
            settings.catalog().publication());
    exporter = new SnapshotExporter(server, reader, interleaved);
  }

  /** The stream must add to them. */
  public StreamedCommits commits() {
    return reader.commits();
  }

  /** See {@link Source#snapshot}. */
  public Snapshot take(StreamLink link, Replication replication, Set<String> tables)
      throws SQLException {
    SnapshotExporter.Exported exported =
        replication.lend(connection -> exporter.export(connection, link, tables));
    try {
      exporter.awaitVisible(exported, link);
      link.describer().awaitAnnounced();
    } catch (SQLException | RuntimeException e) {
      exported.close();
      throw e;
    }
    // A table that another only uses may be under way, with an earlier description.
    exported.dependencies().entrySet().stream()
        .filter(table -> tables.contains(table.getKey()))
        .forEach(table -> dependencies.put(table.getKey(), table.getValue()));
    return exported;
  }

  /** See {@link Source#scan}. */
  public Chunk scan(String table, @Nullable String cursor) {
    if (cursor == null) {
      return scanOf(dependencies.getOrDefault(table, NONE)).first();
    }
    TableScan.Cursor at = Json.read(cursor, TableScan.Cursor.class);
    dependencies.put(table, at.dependencies());
    return scanOf(at.dependencies()).resume(at, interleaved);
  }

  private TableScan scanOf(TextDependencies described) {
    return new TableScan(reader, null, described, new RowBudget());
  }

  /** See {@link Source#reread}. */
  public RereadRequest.Result reread(RereadRequest request, Rows out) throws SQLException {
    String table = request.table().id();
    return new KeyLookup(
            reader,
            selection,
            dependencies.getOrDefault(table, NONE).ofTypes(),
            rereads.computeIfAbsent(table, first -> new RowBudget()))
        .read(request, out);
  }

  /** See {@link Source#obstacle}. */
  public Optional<String> obstacle() throws SQLException {
    return reader.connections().use(reader.waits()::obstacle);
  }

  /** After a server has gone, the idle connections are likely dead. */
  public void reconnect() {
    reader.connections().endIdle();
  }

  /** No snapshot is pending, or none goes on. The next one waits for all that precedes it. */
  public void reset() {
    reader.connections().endIdle();
    reader.commits().clear();
    if (!dependencies.isEmpty()) {
      dependencies.clear();
    }
    rereads.clear();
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
    reader.connections().close();
  }
}
