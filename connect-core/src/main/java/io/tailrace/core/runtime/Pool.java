package io.tailrace.core.runtime;

import java.sql.SQLException;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/**
 * The connections of one task, each lent to one thread at a time. Any thread can end them all,
 * which unblocks whoever waits on one.
 */
public final class Pool<C> implements AutoCloseable {
  /** Makes a connection that is ready for use. */
  public interface Opener<C> {
    C open() throws SQLException;
  }

  /** Work on a connection, which it leaves outside a transaction unless it throws. */
  public interface Work<C, T> {
    T on(C connection) throws SQLException;
  }

  /** Such work without a result. */
  public interface Action<C> {
    void on(C connection) throws SQLException;
  }

  private final Opener<C> opener;
  private final Consumer<C> abort;
  private final Set<C> open = ConcurrentHashMap.newKeySet();
  private final Queue<C> idle = new ConcurrentLinkedQueue<>();
  private volatile boolean closed;

  /**
   * Opens nothing yet.
   *
   * @param abort ends a connection at once, whatever another thread is doing with it
   */
  public Pool(Opener<C> opener, Consumer<C> abort) {
    this.opener = opener;
    this.abort = abort;
  }

  /** Lends a connection. One on which the work fails is not used again. */
  public <T> T use(Work<C, T> work) throws SQLException {
    C spare = idle.poll();
    C connection = spare != null ? spare : open();
    try {
      T result = work.on(connection);
      idle.add(connection);
      return result;
    } catch (SQLException | RuntimeException | Error e) {
      end(connection);
      throw e;
    }
  }

  /** The same for work without a result. */
  public void run(Action<C> action) throws SQLException {
    use(
        connection -> {
          action.on(connection);
          return true;
        });
  }

  /** A connection of the caller's own, until it is given to {@link #end}. */
  public C open() throws SQLException {
    return open(opener);
  }

  /** The same for a connection of another kind than those that are lent. */
  public C open(Opener<C> kind) throws SQLException {
    if (!closed) {
      C connection = kind.open();
      open.add(connection);
      if (!closed) {
        return connection;
      }
      end(connection);
    }
    throw ended();
  }

  /** What a closed pool throws. As with any lost connection, a new pool may succeed. */
  public static SQLException ended() {
    return new SQLException("The connection to the source has ended", "08003");
  }

  public void end(C connection) {
    open.remove(connection);
    abort.accept(connection);
  }

  /** Ends the connections that nobody is using. After a server has gone, they are likely dead. */
  public void endIdle() {
    for (C connection = idle.poll(); connection != null; connection = idle.poll()) {
      end(connection);
    }
  }

  public boolean isClosed() {
    return closed;
  }

  @Override
  public void close() {
    closed = true;
    open.forEach(this::end);
  }
}
