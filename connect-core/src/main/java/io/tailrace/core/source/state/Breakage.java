package io.tailrace.core.source.state;

/**
 * Why a table is broken.
 *
 * @param inRows its rows are the cause, so only a new snapshot could show that the cause is gone
 */
public record Breakage(String name, String cause, boolean inRows) {
  /** For a table that was broken in the last run, until the source has checked it in this one. */
  public static final Breakage INHERITED = new Breakage("", "", false);
}
