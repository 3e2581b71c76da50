package io.tailrace.core.source.state;

/**
 * Why a table is broken.
 *
 * @param inRows reading the table has shown it, so only a new copy could tell that it is gone
 */
public record Breakage(String name, String cause, boolean inRows) {
  /** Of a table that was broken in the last run, and that the source has yet to judge in this. */
  public static final Breakage INHERITED = new Breakage("", "", false);
}
