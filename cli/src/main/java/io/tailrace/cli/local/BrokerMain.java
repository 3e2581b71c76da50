package io.tailrace.cli.local;

import kafka.Kafka;
import kafka.tools.StorageTool;

/** Formats a broker's storage unless that was done before, then runs the broker. */
public final class BrokerMain {
  /** A broker on loopback never meets another cluster, so one id serves them all. */
  private static final String CLUSTER_ID = "dGFpbHJhY2UtbG9jYWwtMQ";

  private BrokerMain() {}

  /** Takes the properties file. */
  public static void main(String[] args) {
    String[] format = {
      "format", "--ignore-formatted", "--cluster-id", CLUSTER_ID, "--config", args[0]
    };
    int status = StorageTool.execute(format, System.out);
    if (status != 0) {
      System.exit(status);
    }
    Kafka.main(args);
  }
}
