package io.tailrace.sink.postgres.schema.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import java.util.List;
import java.util.stream.Stream;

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
public record Script(
    String create,
    String alter,
    String drop,
    String exists,
    String digest,
    @JsonSetter(nulls = Nulls.AS_EMPTY) @JsonInclude(JsonInclude.Include.NON_EMPTY)
        List<Trait> traits) {

  public static Script of(String create, String drop) {
    return new Script(create, "", drop, "", "", List.of());
  }

  /** Two statements that start alike. */
  public static Script of(String start, String create, String drop) {
    return of(start + create, start + drop);
  }

  /** A statement that holds whatever was there before. */
  public static Script setting(String set, String unset) {
    return new Script(set, set, unset, "", "", List.of());
  }

  public Script unless(String query) {
    return new Script(create, alter, drop, query, digest, traits);
  }

  public Script alteredBy(String statement) {
    return new Script(create, statement, drop, exists, digest, traits);
  }

  public Script withDigest(String meaning) {
    return new Script(create, alter, drop, exists, meaning, traits);
  }

  public Script withTrait(Trait trait, boolean holds) {
    List<Trait> more = Stream.concat(traits.stream(), Stream.of(trait)).toList();
    return holds ? new Script(create, alter, drop, exists, digest, more) : this;
  }

  boolean sameAs(Script other) {
    return create.equals(other.create) || (!digest.isEmpty() && digest.equals(other.digest));
  }
}
