package io.tailrace.core.source.snapshot;

import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Work on snapshot threads, whose outcome is handled on the run's thread. So all of a run's state
 * has one thread, and no snapshot thread ever waits for Kafka.
 */
public final class SnapshotJobs {
  private final Executor executor;
  private final Queue<Runnable> outcomes = new ConcurrentLinkedQueue<>();
  private final Semaphore arrivals = new Semaphore(0);

  public SnapshotJobs(Executor executor) {
    this.executor = executor;
  }

  /**
   * An {@link Error} ends the executor's thread, which must report it.
   *
   * @param recovery deals with a failure, or throws it on to stop the task
   */
  <T> void submit(Callable<T> work, Consumer<T> success, Consumer<Exception> recovery) {
    executor.execute(
        () -> {
          try {
            T result = work.call();
            outcomes.add(() -> success.accept(result));
          } catch (Exception e) {
            outcomes.add(() -> recovery.accept(e));
          }
          arrivals.release();
        });
  }

  /** Ends a wait of the run's thread when this is done. */
  void wakeAfter(CompletableFuture<?> event) {
    CompletableFuture<Void> unused = event.thenRun(arrivals::release);
  }

  /** Handles the outcomes that are there now; later ones wait, so that the stream has its turn. */
  void handleOutcomes() {
    arrivals.drainPermits();
    for (int left = outcomes.size(); left > 0; left--) {
      outcomes.remove().run();
    }
  }

  /** Waits at most this long, and less if an outcome arrives. */
  public void await(Duration longest) throws InterruptedException {
    arrivals.tryAcquire(longest.toNanos(), TimeUnit.NANOSECONDS);
  }
}
