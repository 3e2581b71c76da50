package io.tailrace.cli.verify;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tailrace.cli.verify.plan.SessionPair.Both;
import java.util.Comparator;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * A row that the two sides do not share.
 *
 * @param key its key's columns with their values; empty if the table has no key
 * @param row in place of a key, how the row's text begins
 * @param source how many rows the source has with that key or text
 * @param columns where both sides have the key, the columns that differ, with how their values
 *     begin
 */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
record RowDifference(
    Map<String, String> key,
    @Nullable String row,
    long source,
    long target,
    Map<String, Both<String>> columns) {
  /** Shorter texts first, which puts numbers in order. */
  static final Comparator<RowDifference> ORDER =
      Comparator.comparingInt((RowDifference difference) -> difference.name().length())
          .thenComparing(RowDifference::name);

  String describe() {
    return name() + ": " + problem();
  }

  private String name() {
    return row != null
        ? row
        : "(%s)=(%s)".formatted(String.join(", ", key.keySet()), String.join(", ", key.values()));
  }

  private String problem() {
    if (source + target == 1) {
      return "only on the " + (source == 1 ? "source" : "target");
    }
    if (source != target) {
      return "%d on the source, %d on the target".formatted(source, target);
    }
    StringJoiner values = new StringJoiner("; ").setEmptyValue("the values differ");
    columns.forEach(
        (name, both) ->
            values.add(
                "%s is %s on the source, %s on the target"
                    .formatted(name, both.source(), both.target())));
    return values.toString();
  }
}
