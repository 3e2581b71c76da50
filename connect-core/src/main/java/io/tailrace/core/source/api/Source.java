package io.tailrace.core.source.api;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.runtime.ServerLimit;
import io.tailrace.core.selection.NamePattern;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What is particular to one database. The life cycle calls it from one thread, except where a
 * method says otherwise.
 *
 * <p>After a transient failure of {@link #open} or {@link #read} it calls {@link #disconnect},
 * aborts the unfinished transaction, waits, and opens again after the last whole transaction. Any
 * other failure stops the task: throw a {@link ConnectException} that names object, cause and
 * remedy.
 */
public interface Source {

  /**
   * Where the records come from.
   *
   * @param connector Debezium's name for the kind of database
   * @param address the servers and the database's name, without credentials
   */
  record Identity(String connector, String database, String address) {}

  /** Known without a connection. */
  default Identity identity() {
    return new Identity("tailrace", "", "");
  }

  /**
   * Connects, and prepares to read what follows an offset.
   *
   * @param from null on a first start
   * @throws PositionLostException if the database no longer has the history after {@code from}
   */
  Origin open(@Nullable SourceOffset from) throws SQLException;

  /** Gives up whatever history is left after a lost position, and opens at the present. */
  default Origin startOver() throws SQLException {
    return open(null);
  }

  /**
   * Passes on what is ready, without waiting for more. What it passed on leaves for Kafka when it
   * returns, and snapshots advance only between calls that end outside a transaction, so it should
   * return soon: after a window, or after some milliseconds of transactions. The feed blocks while
   * Kafka is slow.
   *
   * @return how long nothing more is expected; it may be called again sooner
   * @throws PositionLostException if the history of all tables is gone
   */
  Duration read(Feed feed) throws SQLException;

  /**
   * Fixes the position and the descriptions from which tables are read; on a snapshot thread, and
   * for one snapshot at a time. The stream must carry every change of these tables after that
   * position, which must not lie before the stream's position at the time of this call. Every later
   * read must see all transactions up to it.
   */
  Snapshot snapshot(Set<String> tables) throws SQLException;

  /**
   * The first chunk of a table that a {@link #snapshot} of this or an earlier task has described.
   * It asks nothing of the database. Together the chunks must hold once each row that no change
   * touches meanwhile; any other may come twice or not at all.
   *
   * @param cursor a {@link Chunk#cursor}; null for the table's beginning
   */
  Chunk scan(String table, @Nullable String cursor);

  /**
   * Gives the rows that have these keys now, once every transaction is visible that the stream has
   * begun. Only a source that leaves values unsent is asked, also in the midst of {@link #read}. A
   * column that has been dropped since is NULL.
   *
   * @throws SnapshotAbortedException as a {@link Chunk} does
   */
  default RereadRequest.Result reread(RereadRequest request, Rows out) throws SQLException {
    throw new IllegalStateException("This source has left a value unsent, and cannot read it");
  }

  /**
   * What a {@link #snapshot} or a chunk that takes long is waiting for, if that can be told; on a
   * snapshot thread. It completes "Waiting for ...", and stays the same while the cause does.
   */
  default Optional<String> obstacle() throws SQLException {
    return Optional.empty();
  }

  /**
   * A position after all that has been committed, which no crash takes back and the stream will
   * reach; on a snapshot thread.
   */
  Position head() throws SQLException;

  /** Whether the reads so far rule out that the position at which it opened is lost. */
  default boolean hasConfirmedPosition() {
    return true;
  }

  /** Whether a table that was streaming with the stored fingerprint needs no new snapshot. */
  default boolean canKeepStreaming(String stored, Table now) {
    return stored.equals(now.fingerprint());
  }

  /**
   * The id of the table through which a target must route the rows of the partition with this
   * fingerprint, if they belong to other partitions there. All under one root get their snapshots
   * together.
   */
  default Optional<String> routingRoot(String fingerprint) {
    return Optional.empty();
  }

  /** Whether an operator's pattern means a table of the origin. */
  default boolean isNamedBy(Table table, NamePattern pattern) {
    return pattern.matches(table.schema(), table.name());
  }

  /** Whether a streaming table that the catalog no longer has will be dropped by the stream. */
  default boolean awaitsDrop(String table) {
    return false;
  }

  /** The least time between two heartbeats. None is sent while the position stands still. */
  Duration heartbeatInterval();

  /**
   * An offset was read back from Connect's store, so the history up to its position is no longer
   * needed. Called from another thread.
   */
  default void acknowledge(SourceOffset stored) throws SQLException {}

  /** Whether trying again can help. Called from any thread. */
  boolean isTransient(SQLException failure);

  /** The limit behind a transient failure, if it is one that may never pass. */
  default Optional<ServerLimit> limit(SQLException failure) {
    return Optional.empty();
  }

  /** Drops the stream's connections. A snapshot's may stay. */
  void disconnect();

  /** Ends every connection and thread for good, from any thread, and unblocks every call. */
  void close();
}
