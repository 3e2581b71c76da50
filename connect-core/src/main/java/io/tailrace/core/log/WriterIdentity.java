package io.tailrace.core.log;

/**
 * Who writes a run, so that a sink can tell two sources on one topic apart.
 *
 * @param address the database's servers and name, as the connector's URL has them
 */
public record WriterIdentity(String connector, String address, Reason reason) {
  /** What the run's source has in mind for the tables. */
  public enum Reason {
    /** It starts for the first time, or goes on from its offset. */
    START,
    /** Its position was lost, and its settings allow a new snapshot. */
    POSITION_LOST,
    /** An operator asked for a new snapshot of every table. */
    RESYNC
  }

  /** For messages. */
  public String label() {
    return "the connector " + connector + " (database " + address + ")";
  }
}
