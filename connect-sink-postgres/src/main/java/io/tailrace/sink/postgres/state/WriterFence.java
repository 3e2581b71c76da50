package io.tailrace.sink.postgres.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.model.Json;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.SqlStates;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.UUID;

/**
 * One writer's right to apply one log, through all its reconnects. The right is a lock of the
 * session that writes, so two cannot hold it. A new writer ends the holder's session, since a
 * frozen one would keep its row locks for ever. A writer that was replaced ends nobody's session.
 *
 * <p>The writer may have one helper session, which holds a second lock. Whoever takes the log over
 * ends that session too.
 */
public final class WriterFence {
  /** The writer itself holds the helper's lock once its open transaction has ended a helper. */
  private static final String END_HOLDER =
      """
      SELECT pg_terminate_backend(pid) FROM pg_locks
      WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND pid <> pg_backend_pid()
        AND (classid::bigint << 32 | objid::bigint) = ?
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
      """;

  private final String log;
  private final String settings;
  private final long lock;
  private final UUID writer = UUID.randomUUID();
  private boolean heldBefore;

  /** {@code settings} are stored for those who compare the copy with its source. */
  public WriterFence(String log, Map<String, String> settings) {
    this.log = log;
    this.settings = Json.write(settings);
    this.lock =
        UUID.nameUUIDFromBytes(("tailrace sink " + log).getBytes(UTF_8)).getMostSignificantBits();
  }

  /**
   * Takes the log for this session and commits, or, if it was replaced, returns false while its
   * successor has it.
   */
  public boolean acquire(Connection connection) throws SQLException {
    boolean locked = tryLock(connection, lock);
    if (!locked && (!heldBefore || isStored(connection))) {
      // Queues for the lock at once, or a holder that reconnects quickly would get it back.
      endHolder(connection, lock, "SET LOCAL lock_timeout = '5s'; SELECT pg_advisory_lock(?)");
      locked = true;
    }
    if (locked) {
      endHelper(connection);
      Queries.execute(
          connection,
          "INSERT INTO tailrace.progress (log, writer, lock, settings) VALUES (?, ?, ?, ?::jsonb)"
              + " ON CONFLICT (log) DO UPDATE SET writer = excluded.writer, settings = excluded.settings",
          log,
          writer,
          lock,
          settings);
    }
    connection.commit();
    heldBefore |= locked;
    return locked;
  }

  /**
   * Makes a session the helper, unless there is one. It may write only once the writer's session
   * has answered after this: a successor then comes later, and finds the lock.
   */
  public boolean enlistHelper(Connection helper) throws SQLException {
    return tryLock(helper, lock + 1);
  }

  /** On the writer's session: returns when the helper, if any, can commit nothing more. */
  public void endHelper(Connection connection) throws SQLException {
    endHolder(connection, lock + 1, "SELECT pg_advisory_xact_lock(?)");
  }

  public String log() {
    return log;
  }

  UUID writer() {
    return writer;
  }

  private boolean tryLock(Connection connection, long key) throws SQLException {
    return Queries.holds(connection, "SELECT pg_try_advisory_lock(?)", key);
  }

  private static void endHolder(Connection connection, long key, String takeLock)
      throws SQLException {
    try {
      Queries.execute(connection, END_HOLDER + ';' + takeLock, key, key);
    } catch (SQLException e) {
      if (!SqlStates.is(e, "42501")) {
        throw e;
      }
      throw new SQLException(
          "A session of another role is writing this topic, and the sink's role may not end it. Stop that writer, then restart the task.",
          e.getSQLState(),
          e);
    }
  }

  private boolean isStored(Connection connection) throws SQLException {
    return Queries.holds(
        connection, "SELECT writer = ? FROM tailrace.progress WHERE log = ?", writer, log);
  }
}
