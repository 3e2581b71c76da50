package io.tailrace.source.postgres.snapshot;

import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.source.postgres.ddl.SchemaTracker;
import io.tailrace.source.postgres.jdbc.Connections;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Set;
import java.util.UUID;

/**
 * The database as of a temporary slot's consistent point, which is a position in the stream. One
 * idle transaction keeps the snapshot alive; it holds no lock on any table.
 */
public final class ExportedSnapshot implements Snapshot {
  private final Position position;
  private final List<Description> descriptions;
  private final SnapshotConnections readers;
  private final SchemaTracker tracker;

  private ExportedSnapshot(
      Position position,
      List<Description> descriptions,
      SnapshotConnections readers,
      SchemaTracker tracker) {
    this.position = position;
    this.descriptions = descriptions;
    this.readers = readers;
    this.tracker = tracker;
  }

  /** The replication connection can be closed afterwards, which frees the slot. */
  public static Snapshot take(
      Connection replication, Connections connections, SchemaTracker tracker, Set<String> tables)
      throws SQLException {
    String slot = "tailrace_copy_" + UUID.randomUUID().toString().replace("-", "");
    Position position;
    SnapshotConnections readers;
    try (Statement statement = replication.createStatement()) {
      ResultSet created =
          statement.executeQuery(
              "CREATE_REPLICATION_SLOT "
                  + slot
                  + " TEMPORARY LOGICAL pgoutput (SNAPSHOT 'export')");
      created.next();
      position = Position.parse(created.getString("consistent_point"));
      readers = SnapshotConnections.of(connections, created.getString("snapshot_name"));
    }
    try {
      List<Description> descriptions =
          readers.inSnapshot(
              connection -> {
                // Describing locks many tables. Give way before a deadlock could cost a user's
                // command.
                try (Statement statement = connection.createStatement()) {
                  statement.execute("SET LOCAL lock_timeout = '500ms'");
                }
                return tracker.describe(connection, position, tables);
              });
      tracker.awaitDescribed();
      return new ExportedSnapshot(position, descriptions, readers, tracker);
    } catch (SQLException | RuntimeException e) {
      readers.close();
      throw e;
    }
  }

  @Override
  public Position position() {
    return position;
  }

  @Override
  public List<Description> descriptions() {
    return descriptions;
  }

  @Override
  public List<Chunk> chunks(Table table) throws SQLException {
    return readers.onTable(
        table, connection -> TableScan.plan(readers, tracker, connection, table));
  }

  @Override
  public void close() {
    readers.close();
  }
}
