package io.tailrace.core.source.snapshot;

import java.sql.SQLException;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Work on copy threads, whose outcome is handled on the run's thread. So all of a run's state has
 * one thread, and no copy thread ever waits for Kafka.
 */
public final class SnapshotJobs {
  private final Executor executor;
  private final Queue<Outcome> outcomes = new ConcurrentLinkedQueue<>();
  private final Semaphore arrivals = new Semaphore(0);

  /** What a copy thread does. */
  interface Work<T> {
    T run() throws SQLException;
  }

  /** Deals with a failure, or throws it on to stop the task. */
  interface Recovery {
    void from(Exception failure) throws SQLException;
  }

  private interface Outcome {
    void handle() throws SQLException;
  }

  public SnapshotJobs(Executor executor) {
    this.executor = executor;
  }

  <T> void submit(Work<T> work, Consumer<T> success, Recovery recovery) {
    executor.execute(
        () -> {
          try {
            T result = work.run();
            outcomes.add(() -> success.accept(result));
          } catch (SQLException | RuntimeException e) {
            outcomes.add(() -> recovery.from(e));
          } catch (Error e) {
            outcomes.add(
                () -> {
                  throw e;
                });
          }
          arrivals.release();
        });
  }

  /** Handles the outcomes that are there now; later ones wait, so that the stream has its turn. */
  void handleOutcomes() throws SQLException {
    arrivals.drainPermits();
    for (int left = outcomes.size(); left > 0; left--) {
      outcomes.remove().handle();
    }
  }

  /** Waits at most this long, and less if an outcome arrives. */
  public void await(Duration longest) throws InterruptedException {
    arrivals.tryAcquire(longest.toNanos(), TimeUnit.NANOSECONDS);
  }
}
