package io.tailrace.cli.control;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.locks.LockSupport;

/** Closes what a command has opened, last first: when the command ends, or on Ctrl-C. */
public final class Cleanup implements AutoCloseable {
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private final Thread command = Thread.currentThread();
  private volatile boolean exiting;
  private volatile boolean closed;

  /** Starts something that must be closed. */
  public interface Opener<T> {
    T open() throws IOException;
  }

  public Cleanup() {
    Runtime.getRuntime().addShutdownHook(new Thread(this::exit, "cleanup"));
  }

  /** Ctrl-C waits for the opener, so nothing is left behind half started. */
  public <T extends AutoCloseable> T open(Opener<T> opener) throws IOException {
    synchronized (this) {
      if (!exiting) {
        T resource = opener.open();
        opened.push(resource);
        return resource;
      }
    }
    throw new CommandException("Interrupted.");
  }

  public synchronized void add(AutoCloseable action) {
    opened.push(action);
  }

  @Override
  public void close() {
    closeAll();
    closed = true;
    // On Ctrl-C the command fails because its servers are gone. That is not worth reporting.
    while (exiting) {
      LockSupport.park();
    }
  }

  private void exit() {
    exiting = true;
    if (closed) {
      return;
    }
    System.err.println("\nStopping.");
    // Under the lock, so that the interrupt cuts short neither an opener nor the closing.
    synchronized (this) {
      command.interrupt();
      closeAll();
    }
  }

  private synchronized void closeAll() {
    while (!opened.isEmpty()) {
      try {
        opened.pop().close();
      } catch (Exception e) {
        System.err.println("tailrace: while stopping: " + e.getMessage());
      }
    }
  }
}
