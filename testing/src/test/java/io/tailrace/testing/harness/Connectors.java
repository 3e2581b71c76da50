package io.tailrace.testing.harness;

import static io.tailrace.cli.rest.ConnectClient.path;

import io.tailrace.cli.control.CommandException;
import io.tailrace.cli.rest.ConnectClient;

/** What an operator does to a connector over REST, and the command never does. */
public final class Connectors {
  private Connectors() {}

  public static void pause(ConnectClient connect, String name) {
    connect.send("PUT", path(name) + "/pause", null);
  }

  /** Restarts the connector and its tasks. */
  public static void restart(ConnectClient connect, String name) {
    connect.send("POST", path(name) + "/restart?includeTasks=true", null);
  }

  /** Deletes the connector if it exists. */
  public static void delete(ConnectClient connect, String name) {
    try {
      connect.send("DELETE", path(name), null);
    } catch (CommandException e) {
      if (!e.getMessage().contains("not found")) {
        throw e;
      }
    }
  }
}
