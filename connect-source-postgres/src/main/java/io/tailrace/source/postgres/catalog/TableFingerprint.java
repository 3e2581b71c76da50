package io.tailrace.source.postgres.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.core.model.Fingerprint;
import io.tailrace.core.model.Table;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A table's fingerprint, in parts that answer different questions. Offsets store it: six digests of
 * four characters, the traces in eight, each skipped position after a dot, and the routing root
 * after ".p".
 *
 * @param scope what is carried of the table: its entry in the publication, and excluded columns
 * @param wire its columns as a Relation message gives them
 * @param families its attnums, with their types as far as a cast between them could differ on the
 *     target
 * @param rules what could make the target refuse a row: constraints, bounds, and the types used
 * @param file changes with every rewrite, but also with TRUNCATE and VACUUM FULL
 * @param stamp changes whenever a column is altered, even to what it was
 * @param traces null in the first release's fingerprints, and then taken to be unchanged
 * @param skipped the positions in a tuple that are not carried
 * @param routingRoot the id of the table through which its rows must be routed, if there is one
 */
public record TableFingerprint(
    String scope,
    String wire,
    String families,
    String rules,
    String file,
    String stamp,
    @Nullable Traces traces,
    List<Integer> skipped,
    @Nullable String routingRoot) {

  private static final Pattern TEXT =
      Pattern.compile(
          "([^.]{4})".repeat(6)
              + "(?:([^.]{4})([^.]{3})([0-9a-z]))?((?:\\.\\d+)*)"
              + "(?:\\.p(\\d+))?");

  /** Integers and numeric, the floats, and the texts: within each, a cast follows no setting. */
  private static final List<Set<Long>> FAMILIES =
      List.of(Set.of(20L, 21L, 23L, 1700L), Set.of(700L, 701L), Set.of(25L, 1042L, 1043L));

  /**
   * What a change leaves behind that was undone, or is hidden by a later one.
   *
   * @param entry changes with the table's place in the publication, and with that one's options
   * @param toast its TOAST table, which a rewrite replaces but TRUNCATE and VACUUM FULL do not
   * @param dropped the number of its dropped columns, as one digit
   */
  public record Traces(String entry, String toast, int dropped) {
    private static final int RADIX = Character.MAX_RADIX;
    private static final String NO_TOAST = "~~~";

    public static Traces of(PublicationStatus.Entry entry, long toast, int dropped) {
      return new Traces(entry.digest(), toast(toast), Math.floorMod(dropped, RADIX));
    }

    private static String toast(long oid) {
      return oid == 0 ? NO_TOAST : digest(oid).substring(1);
    }

    private String text() {
      return entry + toast + Character.forDigit(dropped, RADIX);
    }
  }

  /** A table's file, and the oid of its TOAST table or 0. */
  public record Storage(long file, long toast) {}

  /** Text in another form gives a fingerprint that equals no table's. */
  public static TableFingerprint parse(String text) {
    Matcher parts = TEXT.matcher(text);
    if (!parts.matches()) {
      return new TableFingerprint("", "", "", "", "", "", null, List.of(), null);
    }
    return new TableFingerprint(
        parts.group(1),
        parts.group(2),
        parts.group(3),
        parts.group(4),
        parts.group(5),
        parts.group(6),
        parts.group(7) == null
            ? null
            : new Traces(
                parts.group(7), parts.group(8), Integer.parseInt(parts.group(9), Traces.RADIX)),
        Arrays.stream(parts.group(10).split("\\.", -1)).skip(1).map(Integer::valueOf).toList(),
        parts.group(11));
  }

  public static TableFingerprint of(Table table) {
    return parse(table.fingerprint());
  }

  public static String digest(Object... parts) {
    return Fingerprint.of(parts).substring(0, 4);
  }

  public static String wire(List<StreamRelation.Column> columns) {
    return digest(
        columns.stream()
            .map(column -> List.of(column.name(), column.type(), column.modifier()))
            .toList());
  }

  /** Of columns as {@link ObjectFacts} has them. */
  public static String families(List<JsonNode> columns) {
    return digest(
        columns.stream()
            .map(c -> List.of(c.get("number").asInt(), family(c.get("type").get("oid").asLong())))
            .toList());
  }

  private static long family(long type) {
    return FAMILIES.stream()
        .filter(family -> family.contains(type))
        .flatMap(Set::stream)
        .min(Long::compare)
        .orElse(type);
  }

  public String text() {
    return String.join("", scope, wire, families, rules, file, stamp)
        + (traces == null ? "" : traces.text())
        + skipped.stream().map(position -> "." + position).collect(Collectors.joining())
        + (routingRoot == null ? "" : ".p" + routingRoot);
  }

  public boolean hasColumnsOf(TableFingerprint other) {
    return wire.equals(other.wire) && families.equals(other.families);
  }

  /** Whether the same part of the table has been published ever since, without a break. */
  public boolean hasScopeOf(TableFingerprint now) {
    return scope.equals(now.scope) && (now.traces == null || hasEntry(now.traces.entry));
  }

  public boolean hasEntry(String digest) {
    return traces == null || traces.entry.equals(digest);
  }

  /** This fingerprint, had the table been in other files. */
  public TableFingerprint storedIn(Storage storage) {
    return new TableFingerprint(
        scope,
        wire,
        families,
        rules,
        digest(Long.toString(storage.file())),
        stamp,
        traces == null
            ? null
            : new Traces(traces.entry, Traces.toast(storage.toast()), traces.dropped),
        skipped,
        routingRoot);
  }

  /** Whether a command may have written the rows anew, with their values or with others. */
  public boolean hasMoved(TableFingerprint now) {
    return !file.equals(now.file)
        && (traces == null
            || now.traces == null
            || traces.toast.equals(Traces.NO_TOAST)
            || !traces.toast.equals(now.traces.toast));
  }

  /** Only a command that alters a column can give rows other values. */
  public boolean mayBeRewritten(TableFingerprint now) {
    return hasMoved(now) && !stamp.equals(now.stamp);
  }

  /** Whether more columns have been dropped since than are accounted for. */
  public boolean hasLostColumns(TableFingerprint now, int accounted) {
    return traces != null
        && now.traces != null
        && (traces.dropped + accounted) % Traces.RADIX != now.traces.dropped;
  }

  /**
   * Why rows that were written at some time between this fingerprint and a later one might not fit
   * this one. A column may have allowed NULL for a while, for instance.
   */
  public Optional<String> doubt(TableFingerprint now) {
    return drift(now, true)
        .or(() -> stamp.equals(now.stamp) ? Optional.empty() : Optional.of("a column was altered"));
  }

  /**
   * Why rows that had this fingerprint cannot be trusted under a later one that nobody announced.
   */
  public Optional<String> drift(TableFingerprint now, boolean byRules) {
    if (!hasScopeOf(now)) {
      return Optional.of("the publication, or the choice of its columns, has changed");
    }
    if (!hasColumnsOf(now) || hasLostColumns(now, 0)) {
      return Optional.of("its columns have changed");
    }
    if (byRules && !rules.equals(now.rules)) {
      return Optional.of("its constraints, or the types that it uses, have changed");
    }
    if (mayBeRewritten(now)) {
      return Optional.of("a command may have rewritten its rows");
    }
    return Optional.empty();
  }
}
