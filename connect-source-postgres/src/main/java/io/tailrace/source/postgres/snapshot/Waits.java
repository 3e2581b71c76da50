package io.tailrace.source.postgres.snapshot;

import io.tailrace.postgres.Queries;
import io.tailrace.source.postgres.catalog.XidSnapshot;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

/** What snapshot threads wait for on the server. It needs no more rights than any role has. */
final class Waits {
  private static final double SHORTEST_SLEEP = 0.002;
  private static final double LONGEST_SLEEP = 0.1;

  /** A prepared transaction has the process 0. Only some roles see when another's has begun. */
  private static final String OBSTACLE =
      """
      WITH locks AS MATERIALIZED (SELECT * FROM pg_locks), obstacles (pid, wanted) AS (
        SELECT unnest(pg_blocking_pids(pid)), locktype FROM locks WHERE pid = ANY (?::int[]) AND NOT granted
        UNION ALL
        SELECT coalesce(pid, 0), 'transactionid' FROM locks
         WHERE transactionid::text = ANY (?::text[]) AND mode = 'ExclusiveLock' AND granted)
      SELECT pid, wanted = 'transactionid',
             concat(pid, ' ', (SELECT min(virtualtransaction) FROM locks WHERE pid = o.pid)),
             to_char(began, 'YYYY-MM-DD HH24:MI:SS TZ'), to_char(now(), 'YYYY-MM-DD HH24:MI:SS TZ')
        FROM obstacles o, coalesce(
          (SELECT xact_start FROM pg_stat_get_activity(o.pid)),
          (SELECT min(prepared) FROM pg_prepared_xacts WHERE o.pid = 0)) began
       ORDER BY began, pid LIMIT 1
      """;

  private final Set<String> processes = ConcurrentHashMap.newKeySet();
  private final Queue<List<Long>> awaited = new ConcurrentLinkedQueue<>();

  /** The last one that was told, so that its words stay the same. */
  private @Nullable Obstacle told;

  private record Obstacle(String transaction, String words) {
    static Obstacle read(ResultSet row) throws SQLException {
      String since = row.getString(4);
      return new Obstacle(
          row.getString(3),
          "%s to %s (open since %s)"
              .formatted(
                  row.getInt(1) == 0
                      ? "a prepared transaction"
                      : "the transaction of process " + row.getInt(1),
                  row.getBoolean(2) ? "end" : "release its lock",
                  since != null ? since : "before " + row.getString(5)));
    }
  }

  /** Does work that may wait for a lock. */
  <T> T watching(Connection connection, Queries.Work<T> work) throws SQLException {
    String process = Integer.toString(connection.unwrap(PGConnection.class).getBackendPID());
    processes.add(process);
    try {
      return work.run();
    } finally {
      processes.remove(process);
    }
  }

  /** Waits, without limit and outside a transaction, until these transactions are seen to end. */
  void awaitVisible(Connection connection, List<Long> xids, XidSnapshot first) throws SQLException {
    List<Long> unseen = xids.stream().filter(xid -> !first.seesRecent(xid)).toList();
    awaited.add(unseen);
    try {
      XidSnapshot now = first;
      double sleep = SHORTEST_SLEEP;
      while (!unseen.stream().allMatch(now::seesRecent)) {
        Queries.execute(connection, "SELECT pg_sleep(?)", sleep);
        sleep = Math.min(LONGEST_SLEEP, 2 * sleep);
        now = XidSnapshot.of(connection);
      }
    } finally {
      awaited.remove(unseen);
    }
  }

  /** The oldest transaction in the way, in words that complete "Waiting for ...". */
  synchronized Optional<String> obstacle(Connection connection) throws SQLException {
    List<String> xids =
        awaited.stream().flatMap(List::stream).map(xid -> "" + (xid & 0xFFFF_FFFFL)).toList();
    List<Obstacle> found = Queries.list(connection, OBSTACLE, Obstacle::read, processes, xids);
    if (found.isEmpty()) {
      return Optional.empty();
    }
    if (told == null || !told.transaction.equals(found.get(0).transaction)) {
      told = found.get(0);
    }
    return Optional.of(told.words);
  }
}
