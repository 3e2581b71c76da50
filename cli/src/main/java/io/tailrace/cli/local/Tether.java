package io.tailrace.cli.local;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;

/**
 * Runs another main class for as long as standard input stays open. The parent holds that pipe, so
 * the child cannot outlive it even when the parent is killed.
 */
public final class Tether {
  private Tether() {}

  /** Takes the name of the main class, then its arguments. */
  public static void main(String[] args) throws ReflectiveOperationException {
    Thread watcher = new Thread(Tether::haltWithParent, "tether");
    watcher.setDaemon(true);
    watcher.start();
    Object arguments = Arrays.copyOfRange(args, 1, args.length);
    Class.forName(args[0]).getMethod("main", String[].class).invoke(null, arguments);
  }

  private static void haltWithParent() {
    try {
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException e) {
      System.err.println("Lost the pipe to the parent process: " + e);
    }
    // An orderly stop of a worker would wait for a broker that is going away too.
    Runtime.getRuntime().halt(1);
  }
}
