package io.tailrace.cli.verify.plan;

import com.fasterxml.jackson.annotation.JsonValue;

/**
 * A step that mends a difference, in the order to take them. A snapshot brings rows and what the
 * target lacks, and leaves alone whatever somebody else has made there.
 */
public enum Remedy {
  DETACH("On the target, detach from the parents that only the target gives"),
  DROP_TABLE("Drop on the target, or leave out with --tables"),
  DROP_COLUMN("Drop the columns that only the target has"),
  RETYPE("On the target, give the columns the source's types"),
  ATTACH("On the target, attach to the parents that the source gives"),
  MEND("Mend the cause of the breakage"),
  RESYNC("Run 'tailrace resync'");

  private final String words;

  Remedy(String words) {
    this.words = words;
  }

  @JsonValue
  public String words() {
    return words;
  }
}
