package io.tailrace.source.postgres.snapshot;

import io.tailrace.source.postgres.ddl.SnapshotDescriber;
import io.tailrace.source.postgres.slot.SharedHead;
import java.sql.SQLException;

/**
 * What ties a read to the stream's present session.
 *
 * @param server tells the server that it streams from: see {@link #SERVER}
 */
public record StreamLink(String server, SharedHead heads, SnapshotDescriber describer) {
  /** An expression that differs between servers, and between two starts of one. */
  public static final String SERVER = "extract(epoch FROM pg_postmaster_start_time())::text";

  /** A URL may name several hosts, and a pooled connection may outlast a failover. */
  public static void requireSame(String streamed, String other) throws SQLException {
    if (!streamed.equals(other)) {
      throw new SQLException(
          "The source has restarted, or connection.url has led to another server than the stream's",
          "08006");
    }
  }
}
