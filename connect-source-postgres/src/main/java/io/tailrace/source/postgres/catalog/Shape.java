package io.tailrace.source.postgres.catalog;

import io.tailrace.core.model.Fingerprint;
import io.tailrace.core.model.Table;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A table's fingerprint, in parts that answer different questions. Offsets store it: six digests of
 * four characters, and then each skipped position after a dot.
 *
 * @param scope what is carried of the table: its entry in the publication, and excluded columns
 * @param wire its columns as a Relation message gives them
 * @param families its attnums, with their types as far as a cast between them could differ on the
 *     target
 * @param rules what could make the target refuse a row: constraints, bounds, and the types used
 * @param file changes with every rewrite, but also with TRUNCATE and VACUUM FULL
 * @param stamp changes whenever a column is altered, even to what it was
 * @param skipped the positions in a tuple that are not carried
 */
record Shape(
    String scope,
    String wire,
    String families,
    String rules,
    String file,
    String stamp,
    List<Integer> skipped) {

  private static final Pattern TEXT = Pattern.compile("([^.]{4})".repeat(6) + "((?:\\.\\d+)*)");

  /** Integers and numeric, the floats, and the texts: within each, a cast follows no setting. */
  private static final List<Set<Long>> FAMILIES =
      List.of(Set.of(20L, 21L, 23L, 1700L), Set.of(700L, 701L), Set.of(25L, 1042L, 1043L));

  /** Text in another form gives a shape that equals no table's. */
  static Shape parse(String text) {
    Matcher parts = TEXT.matcher(text);
    if (!parts.matches()) {
      return new Shape("", "", "", "", "", "", List.of());
    }
    return new Shape(
        parts.group(1),
        parts.group(2),
        parts.group(3),
        parts.group(4),
        parts.group(5),
        parts.group(6),
        Arrays.stream(parts.group(7).split("\\.", -1)).skip(1).map(Integer::valueOf).toList());
  }

  static Shape of(Table table) {
    return parse(table.fingerprint());
  }

  static String digest(Object... parts) {
    return Fingerprint.of(parts).substring(0, 4);
  }

  static String wire(List<Relation.Column> columns) {
    return digest(
        columns.stream()
            .map(column -> List.of(column.name(), column.type(), column.modifier()))
            .toList());
  }

  static long family(long type) {
    return FAMILIES.stream()
        .filter(family -> family.contains(type))
        .flatMap(Set::stream)
        .min(Long::compare)
        .orElse(type);
  }

  String text() {
    return String.join("", scope, wire, families, rules, file, stamp)
        + skipped.stream().map(position -> "." + position).collect(Collectors.joining());
  }

  boolean hasColumnsOf(Shape other) {
    return wire.equals(other.wire) && families.equals(other.families);
  }

  /**
   * Why rows that were written at some time between this shape and a later one might not fit this
   * one. A column may have allowed NULL for a while, for instance.
   */
  Optional<String> doubt(Shape now) {
    return drift(now, true, true)
        .or(() -> stamp.equals(now.stamp) ? Optional.empty() : Optional.of("a column was altered"));
  }

  /** Why rows that had this shape cannot be trusted under a later one that nobody announced. */
  Optional<String> drift(Shape now, boolean byRules, boolean byStorage) {
    if (!scope.equals(now.scope)) {
      return Optional.of("its place in the publication, or its choice of columns, has changed");
    }
    if (!hasColumnsOf(now)) {
      return Optional.of("its columns have changed");
    }
    if (byRules && !rules.equals(now.rules)) {
      return Optional.of("its constraints, or the types that it uses, have changed");
    }
    if (byStorage && !file.equals(now.file) && !stamp.equals(now.stamp)) {
      return Optional.of("a command may have rewritten its rows");
    }
    return Optional.empty();
  }
}
