package io.tailrace.core.runtime;

import java.util.concurrent.ThreadFactory;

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

  public static Thread start(String name, Runnable task) {
    Thread thread = named(name).newThread(task);
    thread.start();
    return thread;
  }
}
