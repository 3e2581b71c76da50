package io.tailrace.sink.postgres.schema.model;

import com.fasterxml.jackson.annotation.JsonInclude;

/**
 * The statements of an object that is made and dropped whole, each a {@link Template}.
 *
 * @param create empty if the object is only used where the target already has it
 * @param alter leads from any earlier state to this one; if empty, it is dropped and made again
 * @param drop empty if there is nothing to drop
 * @param exists returns a row if the target has the object already; empty if it need not be asked
 * @param digest if not empty, equal digests mean the same object even where the texts differ
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Script(String create, String alter, String drop, String exists, String digest) {

  public static Script of(String create, String drop) {
    return new Script(create, "", drop, "", "");
  }

  /** A statement that holds whatever was there before. */
  public static Script setting(String set, String unset) {
    return new Script(set, set, unset, "", "");
  }

  public Script unless(String query) {
    return new Script(create, alter, drop, query, digest);
  }

  public Script alteredBy(String statement) {
    return new Script(create, statement, drop, exists, digest);
  }

  public Script withDigest(String meaning) {
    return new Script(create, alter, drop, exists, meaning);
  }

  boolean sameAs(Script other) {
    return create.equals(other.create) || (!digest.isEmpty() && digest.equals(other.digest));
  }
}
