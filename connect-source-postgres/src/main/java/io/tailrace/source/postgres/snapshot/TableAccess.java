package io.tailrace.source.postgres.snapshot;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.runtime.Pool;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.postgres.catalog.XidSnapshot;
import io.tailrace.source.postgres.encoding.ServerEncoding;
import io.tailrace.source.postgres.encoding.StrayBytes;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/**
 * Runs each read of a table in a short transaction of its own. No snapshot pins the catalog, and
 * the table is locked for one read at a time, so each finds out anew what has become of it.
 *
 * @param links gives that of the stream's present session, or fails transiently
 */
record TableAccess(
    Pool<Connection> connections,
    Queries.Work<StreamLink> links,
    StreamedCommits commits,
    Waits waits,
    String publication) {

  private static final String LOCATE =
      """
      SELECT %s, pg_current_snapshot(), (SELECT oid::regclass::text FROM pg_class WHERE oid = id), EXISTS (
               SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_proc'::regclass
                  AND objid = ANY (id || ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = id)))
        FROM (SELECT ?::oid) asked (id)
      """
          .formatted(StreamLink.SERVER);

  /** A transaction keeps its locks until it is visible. */
  private static final String WRITERS =
      """
      WITH locks AS MATERIALIZED (SELECT * FROM pg_locks WHERE granted)
      SELECT own.transactionid::text FROM locks held JOIN locks own USING (virtualtransaction)
       WHERE held.relation = ?::oid AND held.mode IN ('RowExclusiveLock', 'AccessExclusiveLock')
         AND held.database = (SELECT oid FROM pg_database WHERE datname = current_database())
         AND own.locktype = 'transactionid' AND own.mode = 'ExclusiveLock'
      """;

  /** The row without a key has what the read can have seen. */
  private static final String FINISH =
      "COMMIT; SELECT 0::oid, '', pg_current_snapshot()::text UNION ALL ("
          + TextDependencies.QUERY
          + ")";

  /** What is done with the locked table. */
  interface Work<T> {
    T on(LockedTable locked, RowCopier rows) throws SQLException;
  }

  /**
   * What a read has found.
   *
   * @param head all that it has seen is flushed before this, on the stream's server
   */
  record Outcome<T>(T result, Position head) {}

  private record Found(String server, XidSnapshot xids, @Nullable String name, boolean calls) {
    static Found read(ResultSet row) throws SQLException {
      return new Found(
          row.getString(1),
          XidSnapshot.parse(row.getString(2)),
          row.getString(3),
          row.getBoolean(4));
    }
  }

  /**
   * Reads from a table.
   *
   * @param view null for the latest rows, once all that the stream has begun is visible
   * @param expected what must still hold after the read
   */
  <T> Outcome<T> read(
      Table table, @Nullable ExportedView view, TextDependencies expected, Work<T> work)
      throws SQLException {
    StreamLink link = links.run();
    List<Long> streamed = view == null ? commits.list() : List.of();
    Map.Entry<T, XidSnapshot> done =
        onTable(
            table,
            connection -> {
              Found found = Queries.list(connection, LOCATE, Found::read, table.id()).get(0);
              StreamLink.requireSame(link.server(), found.server);
              if (found.name == null) {
                throw LockedTable.changed("the table is gone");
              }
              commits.removeSeen(found.xids);
              waits.awaitVisible(connection, streamed, found.xids);
              RowCopier rows =
                  new RowCopier(connection, ServerEncoding.of(connection), link.describer());
              if (view == null) {
                // In READ COMMITTED, so that the rows' snapshot is younger than the lock.
                connection.setAutoCommit(false);
              } else {
                view.enter(connection);
              }
              T result =
                  work.on(
                      LockedTable.lock(connection, table, found.name, found.calls, publication),
                      rows);
              return Map.entry(result, finish(connection, table, expected));
            });
    // The stream judges the names in the rows only as it moves on.
    return new Outcome<>(
        done.getKey(),
        link.describer().mayName(table.id())
            ? link.heads().fresh()
            : link.heads().after(done.getValue()));
  }

  /** Waits until the transactions that are writing a table have ended, and are visible. */
  void awaitWriters(Table table) throws SQLException {
    StreamLink link = links.run();
    connections.run(
        connection -> {
          StreamLink.requireSame(
              link.server(), Queries.text(connection, "SELECT " + StreamLink.SERVER));
          List<Long> writers = Queries.list(connection, WRITERS, row -> row.getLong(1), table.id());
          waits.awaitVisible(connection, writers, XidSnapshot.of(connection));
        });
  }

  /** Commits, and returns a snapshot that sees all that the transaction did. */
  private static XidSnapshot finish(Connection connection, Table table, TextDependencies expected)
      throws SQLException {
    Map<Boolean, List<TextDependencies.Form>> rows =
        Queries.listLast(connection, FINISH, TextDependencies.Form::read, List.of(table.id()))
            .stream()
            .collect(Collectors.partitioningBy(form -> form.key().isEmpty()));
    connection.setAutoCommit(true);
    expected.requireAgreement(TextDependencies.of(requireNonNull(rows.get(false))));
    return XidSnapshot.parse(requireNonNull(rows.get(true)).get(0).text());
  }

  /** A failure that would only recur breaks the table. */
  private <T> T onTable(Table table, Pool.Work<Connection, T> work) throws SQLException {
    return connections.use(
        connection -> {
          try {
            return waits.watching(connection, () -> work.on(connection));
          } catch (PSQLException e) {
            if (connection.isClosed() || isTransient(e)) {
              throw e;
            }
            throw new BrokenTableException(
                ("The table %s cannot be copied: %s. Remove the cause and run `tailrace resync` for the table,"
                        + " or list it in tables.exclude.")
                    .formatted(table.label(), StrayBytes.shorten(SqlStates.message(e))));
          }
        });
  }

  /**
   * An error with a context is from a user's function, which may give it any SQLSTATE. Only a real
   * wait for a lock is then another session's doing.
   */
  private static boolean isTransient(PSQLException failure) {
    ServerErrorMessage error = failure.getServerErrorMessage();
    return error == null
        || (SqlStates.isTransient(failure) && error.getWhere() == null)
        || (SqlStates.is(failure, "55P03") && "ProcessInterrupts".equals(error.getRoutine()))
        || "DeadLockReport".equals(error.getRoutine());
  }
}
