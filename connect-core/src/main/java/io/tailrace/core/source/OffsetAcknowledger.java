package io.tailrace.core.source;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.source.run.LifeCycle;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** After each of Connect's commits, reads the offset back from its store and passes it on. */
final class OffsetAcknowledger {
  private static final Logger LOG = LoggerFactory.getLogger(OffsetAcknowledger.class);

  /** With exactly-once support, a commit follows every poll. */
  private static final Duration SPACING = Duration.ofMillis(250);

  private final Supplier<@Nullable SourceOffset> store;
  private final Semaphore commits = new Semaphore(0);
  private final CountDownLatch ending = new CountDownLatch(1);
  private final Lock running = new ReentrantLock();

  /**
   * @param store reads the offset from Connect's store, and may block for long
   */
  OffsetAcknowledger(Supplier<@Nullable SourceOffset> store) {
    this.store = store;
  }

  /** Connect may have stored an offset. */
  void committed() {
    commits.release();
  }

  /** Takes the calling thread until {@link #finish} or an interrupt. */
  void passTo(LifeCycle lifeCycle) {
    running.lock();
    try {
      boolean last = false;
      while (!last) {
        commits.acquire();
        last = ending.getCount() == 0;
        commits.drainPermits();
        readBack(lifeCycle);
        if (ending.await(SPACING.toMillis(), TimeUnit.MILLISECONDS)) {
          commits.release();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      running.unlock();
    }
  }

  /**
   * Gives Connect's final commit its turn, so that a stopped source holds no history needlessly.
   */
  void finish(Duration patience) throws InterruptedException {
    ending.countDown();
    commits.release();
    if (running.tryLock(patience.toMillis(), TimeUnit.MILLISECONDS)) {
      running.unlock();
    }
  }

  private void readBack(LifeCycle lifeCycle) {
    try {
      SourceOffset stored = store.get();
      if (stored != null) {
        lifeCycle.durable(stored);
      }
    } catch (SQLException | RuntimeException e) {
      if (ending.getCount() > 0) {
        LOG.warn("The stored offset was not acknowledged; the next one will be: {}", e.toString());
      }
    }
  }
}
