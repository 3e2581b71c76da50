package io.tailrace.postgres.description;

/**
 * The arguments of {@code setval} that a sequence was seen with. Values are read from the live
 * source, so they may be ahead of the sequence's description, and outside its bounds.
 *
 * @param restarted it was seen to move backwards, so the target may too
 */
public record SequenceValue(String sequence, long value, boolean called, boolean restarted)
    implements Details {

  /** The id under which a sequence's value is described. */
  public static String idOf(String sequence) {
    return 'v' + sequence;
  }
}
