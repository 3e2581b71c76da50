package io.tailrace.postgres;

import java.util.Optional;
import java.util.UUID;

/**
 * The epoch of a PostgreSQL source's log. It names the slot, so that a sink with no particular
 * rights can tell whether its target is that source.
 */
public final class SlotEpoch {
  private static final char SEPARATOR = '@';

  private SlotEpoch() {}

  /** One that no log has had before. */
  public static String fresh(String slot) {
    return UUID.randomUUID().toString() + SEPARATOR + slot;
  }

  /** Empty for the epoch of another kind of source. */
  public static Optional<String> slotOf(String epoch) {
    int separator = epoch.indexOf(SEPARATOR);
    return separator < 0 ? Optional.empty() : Optional.of(epoch.substring(separator + 1));
  }
}
