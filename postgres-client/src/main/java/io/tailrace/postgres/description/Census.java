package io.tailrace.postgres.description;

import java.util.List;

/**
 * Every object that the source has in its place in the log, but for tables that hold rows, parts of
 * tables, and sequence values. Any other such object was dropped while nobody listened. Sent only
 * where no event trigger reports drops.
 *
 * @param ids of selected objects and others alike
 */
public record Census(List<String> ids) implements Details {
  /** The id under which it is described. */
  public static final String ID = "census";
}
