package io.tailrace.core.runtime;

import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;

/** Named daemon threads, so that none of ours keeps a worker alive or goes unrecognised. */
public final class DaemonThreads {
  private DaemonThreads() {}

  public static ThreadFactory named(String name) {
    return task -> {
      Thread thread = new Thread(task, name);
      thread.setDaemon(true);
      return thread;
    };
  }

  /**
   * Threads that report whatever ends them, an {@link Error} too. A scheduled executor or {@code
   * submit} hides that from its threads, so such work must catch it itself.
   */
  public static ThreadFactory named(String name, Consumer<Throwable> onFailure) {
    return task -> {
      Thread thread = named(name).newThread(task);
      thread.setUncaughtExceptionHandler((ended, failure) -> onFailure.accept(failure));
      return thread;
    };
  }

  public static Thread start(String name, Runnable task) {
    Thread thread = named(name).newThread(task);
    thread.start();
    return thread;
  }
}
