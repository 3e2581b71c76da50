package io.tailrace.sink.postgres.load;

import io.tailrace.core.runtime.DaemonThreads;
import io.tailrace.postgres.SqlStates;
import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.session.TargetSession;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A task's {@code copy.threads} loaders: threads that each have a session while there is work.
 * Whoever has work for them can also do it on a session of its own, which deals with all errors. So
 * a failure here only makes the pool rest, and a target that refuses more sessions is just slower.
 */
public final class LoaderPool implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LoaderPool.class);

  private static final Duration IDLE_LIMIT = Duration.ofSeconds(3);
  private static final Duration REST = Duration.ofSeconds(3);

  /** The characters that all loaders together may hold. */
  private static final int MOST_CHARACTERS = 8 << 20;

  private final SinkConfig config;
  private final Semaphore free;
  private final ThreadPoolExecutor threads;
  private final Map<Thread, LoaderSession> sessions = new ConcurrentHashMap<>();
  private volatile long restsUntil = System.nanoTime();
  private volatile @Nullable String lastFailure;

  /** Work that ends its own transaction. */
  @FunctionalInterface
  interface Job {
    void run(LoaderSession session) throws SQLException, InterruptedException;
  }

  public LoaderPool(SinkConfig config) {
    this.config = config;
    int size = config.copyThreads();
    this.free = new Semaphore(size);
    this.threads =
        new ThreadPoolExecutor(
            size,
            size,
            IDLE_LIMIT.toMillis(),
            TimeUnit.MILLISECONDS,
            new LinkedBlockingQueue<>(),
            this::newThread,
            new ThreadPoolExecutor.DiscardPolicy());
    threads.allowCoreThreadTimeOut(true);
  }

  /** How many characters to gather for one COPY: enough to outweigh its round trips. */
  int batchSize() {
    return Math.min(2 << 20, MOST_CHARACTERS / config.copyThreads());
  }

  /** Whether a job has just failed. */
  boolean isResting() {
    return System.nanoTime() - restsUntil < 0;
  }

  /**
   * Starts a job, unless the pool rests or has no free loader.
   *
   * @param onEnd is told whether it has succeeded, when its loader is free again
   */
  boolean tryStart(Job job, Consumer<Boolean> onEnd) {
    if (isResting() || !free.tryAcquire()) {
      return false;
    }
    threads.execute(() -> run(job, onEnd));
    return true;
  }

  private void run(Job job, Consumer<Boolean> onEnd) {
    boolean succeeded = false;
    try {
      session().run(job);
      succeeded = true;
    } catch (SQLException e) {
      report(SqlStates.message(e));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (RuntimeException e) {
      report(e.toString());
    } finally {
      if (!succeeded) {
        restsUntil = System.nanoTime() + REST.toNanos();
        closeSession();
      }
      free.release();
      onEnd.accept(succeeded);
    }
  }

  private LoaderSession session() throws SQLException, InterruptedException {
    LoaderSession session = sessions.get(Thread.currentThread());
    if (session == null) {
      TargetSession opened = new TargetSession(TargetSession.connect(config.url()));
      try {
        TargetSession.switchTriggersOff(opened.connection());
        session = new LoaderSession(opened, config);
      } catch (SQLException e) {
        opened.close();
        throw e;
      }
      sessions.put(Thread.currentThread(), session);
    }
    if (threads.isShutdown()) {
      throw new InterruptedException();
    }
    return session;
  }

  private void report(String failure) {
    if (!threads.isShutdown() && !failure.equals(lastFailure)) {
      lastFailure = failure;
      LOG.info("A copy into {} goes on with fewer sessions for now: {}", config.url(), failure);
    }
  }

  private Thread newThread(Runnable worker) {
    return DaemonThreads.named("tailrace-sink-loader")
        .newThread(
            () -> {
              try {
                worker.run();
              } finally {
                closeSession();
              }
            });
  }

  private void closeSession() {
    LoaderSession session = sessions.remove(Thread.currentThread());
    if (session != null) {
      session.close();
    }
  }

  /** Cuts all sessions off, and does not wait. */
  @Override
  public void close() {
    threads.shutdownNow();
    sessions.values().forEach(LoaderSession::close);
  }
}
