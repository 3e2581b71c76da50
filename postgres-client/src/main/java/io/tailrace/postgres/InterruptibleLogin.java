package io.tailrace.postgres;

import java.io.IOException;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/**
 * A login that an interrupt ends, socket and all. Until the driver returns a connection there is
 * nothing to abort, and a server that does not answer would hold a stopped task for a minute. So
 * the driver works on a thread of its own, which collects the sockets that it opens.
 */
final class InterruptibleLogin extends Thread {
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private volatile boolean abandoned;

  private InterruptibleLogin(Runnable work) {
    super(work, Thread.currentThread().getName() + "-login");
    setDaemon(true);
  }

  static Connection await(Callable<Connection> login) throws SQLException {
    FutureTask<Connection> task = new FutureTask<>(login);
    InterruptibleLogin thread = new InterruptibleLogin(task);
    thread.start();
    try {
      return task.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      SQLException interrupted = new SQLException("The login was interrupted", "08001", e);
      thread.abandon(interrupted);
      throw interrupted;
    } catch (ExecutionException e) {
      if (e.getCause() instanceof SQLException refusal) {
        throw refusal;
      }
      throw new IllegalStateException(e.getCause());
    }
  }

  /** Makes a new socket part of the current thread's login, if it has one. */
  static void adopt(Socket socket) throws IOException {
    if (Thread.currentThread() instanceof InterruptibleLogin login) {
      login.sockets.add(socket);
      if (login.abandoned) {
        socket.close();
      }
    }
  }

  private void abandon(SQLException reason) {
    abandoned = true;
    for (Socket socket : sockets) {
      try {
        socket.close();
      } catch (IOException e) {
        reason.addSuppressed(e);
      }
    }
  }
}
