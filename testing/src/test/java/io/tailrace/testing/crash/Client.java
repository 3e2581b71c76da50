package io.tailrace.testing.crash;

import static org.assertj.core.api.Assertions.catchThrowable;

import io.tailrace.postgres.SqlStates;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Pipeline;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** An application's session: repeats one piece of work, through crashes, until it is closed. */
final class Client implements AutoCloseable {
  private final TestDatabase database;
  private final Work work;
  private final AtomicLong done = new AtomicLong();
  private final CompletableFuture<Void> running;
  private volatile boolean closed;

  interface Work {
    void on(Statement statement) throws SQLException;
  }

  Client(TestDatabase database, Work work) {
    this.database = database;
    this.work = work;
    this.running = CompletableFuture.runAsync(this::run, task -> new Thread(task).start());
  }

  /** How often the work has succeeded. Throws what has ended the client, if anything has. */
  long done() {
    if (running.isCompletedExceptionally()) {
      throw new AssertionError("A client has failed", catchThrowable(running::join));
    }
    return done.get();
  }

  private void run() {
    while (!closed) {
      try (Connection connection = connect();
          Statement statement = connection.createStatement()) {
        while (!closed) {
          work.on(statement);
          done.incrementAndGet();
        }
      } catch (SQLException e) {
        if (!SqlStates.isTransient(e)) {
          throw new IllegalStateException(e);
        }
      }
    }
  }

  private Connection connect() {
    return Pipeline.patiently().ignoreExceptions().until(database::connect, connection -> true);
  }

  @Override
  public void close() {
    closed = true;
    running.join();
  }
}
