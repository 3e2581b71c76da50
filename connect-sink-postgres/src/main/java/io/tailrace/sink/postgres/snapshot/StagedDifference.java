package io.tailrace.sink.postgres.snapshot;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.snapshot.StagedRows.Value;
import io.tailrace.sink.postgres.table.Tombstones;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Function;

/**
 * The SQL that finds and writes the difference between a table and its staged rows, as multisets.
 *
 * <p>Each side is read once, and a row is reduced to its address and the SHA-256 of its values'
 * binary forms. One sort then brings equal rows together. That needs no key, no equality operator
 * and no statistics, and has no join that the planner could make quadratic. The rows that are left
 * over are written by their addresses, in physical order and the table's first, so that no unique
 * index sees an old row beside a new one.
 */
final class StagedDifference {
  /**
   * Part 0 is the table, and the others are the staging tables. Among equal rows the table's are
   * numbered first. The subquery hides a batch's size, for which the planner would read the table.
   */
  private static final String LOOP =
      """
      FOR batch IN
        SELECT part, relation, restaged, array_agg(address) AS addresses
        FROM (
          SELECT part, relation, address, %s AS restaged, row_number() OVER alike AS n,
            count(*) FILTER (WHERE part = 0) OVER alike AS stored,
            count(*) FILTER (WHERE part > 0) OVER alike AS staged
          FROM (%s) sides
          WINDOW alike AS (PARTITION BY %s ORDER BY part
            ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)) numbered,
          LATERAL (SELECT (address::text::point)[0]::bigint / 256 AS pages) place
        WHERE CASE part WHEN 0 THEN n > staged ELSE n %s 2 * stored END
        GROUP BY part, pages, relation, restaged ORDER BY part, pages
      LOOP
        CASE batch.part
        %s
        END CASE;
      END LOOP;""";

  private static final String IN_BATCH = "ctid = ANY ((SELECT batch.addresses)::tid[])";

  /** A row that somebody has updated meanwhile has another address, and a trigger may keep one. */
  private static final String REMOVAL =
      """
      DELETE FROM %s t WHERE t.tableoid = batch.relation AND t.%s;
      GET DIAGNOSTICS removed = ROW_COUNT;
      IF removed <> cardinality(batch.addresses) THEN
        RAISE 'rows were changed or kept on the target while their table was compared';
      END IF;"""
          .formatted("%s", IN_BATCH);

  private final String table;
  private final List<StagedRows> parts;
  private final boolean soft;
  private final String position;

  /** The image of each compared column of the table, by quoted name. The user's are not. */
  private final Map<String, String> columns = new LinkedHashMap<>();

  /** With soft deletes, the parts that tell their rows apart by each list of columns. */
  private final Map<List<String>, StringJoiner> identities = new LinkedHashMap<>();

  /**
   * @param table all of the destination's rows, as a FROM clause names them
   * @param position with soft deletes, marks the rows that are not staged
   */
  StagedDifference(String table, List<StagedRows> parts, boolean soft, String position) {
    this.table = table;
    this.parts = parts;
    this.soft = soft;
    this.position = position;
    for (int part = 1; part <= parts.size(); part++) {
      StagedRows rows = parts.get(part - 1);
      rows.values().stream()
          .filter(this::isCompared)
          .forEach(it -> columns.put(it.name(), it.storedImage()));
      rows.dropped().forEach(name -> columns.put(name, "t." + name + "::text"));
      if (soft) {
        identities.computeIfAbsent(rows.identity(), first -> new StringJoiner(", ")).add("" + part);
      }
    }
  }

  /** Gives the table the staged rows. */
  String write() {
    return block(
        "IF NOT EXISTS (SELECT FROM %s) THEN %s RETURN; END IF;\n%s"
            .formatted(
                table,
                parts.stream().map(rows -> rows.insertion() + ";").collect(joining("\n")),
                loop(">", StagedRows::insertion)));
  }

  /** Removes the table's other rows, and leaves staged only those that the table lacks. */
  String prune() {
    return block(loop("<=", rows -> "DELETE FROM " + rows.staging() + " c"));
  }

  /** When and at which position a row was written is no part of it. */
  private boolean isCompared(Value value) {
    String name = value.column().name();
    return !(soft && (name.equals(Tombstones.POSITION) || name.equals(Tombstones.SYNCED_AT)));
  }

  private String block(String body) {
    // The lock of a write comes first, so that nobody's DDL deadlocks with it after the scan.
    return "DO "
        + Quote.literal(
            "DECLARE batch record; removed bigint; BEGIN LOCK %s IN ROW EXCLUSIVE MODE;\n%s\nEND"
                .formatted(table, body));
  }

  /**
   * @param choice {@code >} for the staged rows that the table lacks, {@code <=} for the others
   * @param action a statement on staged rows, without its WHERE clause
   */
  private String loop(String choice, Function<StagedRows, String> action) {
    StringJoiner sides = new StringJoiner("\nUNION ALL ");
    StringJoiner cases = new StringJoiner("\n");
    sides.add(side(0, table + " t", name -> requireNonNull(columns.get(name))));
    cases.add("WHEN 0 THEN " + removal());
    for (int part = 1; part <= parts.size(); part++) {
      StagedRows rows = parts.get(part - 1);
      Map<String, String> images = new LinkedHashMap<>();
      rows.values().forEach(value -> images.put(value.name(), value.stagedImage()));
      sides.add(side(part, rows.staging() + " c", name -> images.getOrDefault(name, "NULL::text")));
      cases.add("WHEN %s THEN %s WHERE c.%s;".formatted(part, action.apply(rows), IN_BATCH));
    }
    List<String> restaged = new ArrayList<>();
    for (StringJoiner owners : identities.values()) {
      restaged.add(
          "bool_or(part IN (%s)) OVER (PARTITION BY identity%s)"
              .formatted(owners, restaged.size()));
    }
    // An identity follows from the image. It leads the order so that both windows share the sort.
    return soft
        ? LOOP.formatted(String.join(" OR ", restaged), sides, "identity0, image", choice, cases)
        : LOOP.formatted("false", sides, "image", choice, cases);
  }

  /** With soft deletes a row only goes if another takes its place. */
  private String removal() {
    String removal = REMOVAL.formatted(table);
    return soft
        ? """
        IF batch.restaged THEN %s ELSE
          UPDATE %s t SET %s WHERE t.tableoid = batch.relation AND t.%s AND NOT t.%s;
        END IF;"""
            .formatted(removal, table, Tombstones.mark(position), IN_BATCH, Tombstones.DELETED)
        : removal;
  }

  private String side(int part, String from, Function<String, String> image) {
    StringBuilder digests = new StringBuilder(digest(columns.keySet(), image) + " AS image");
    int number = 0;
    for (List<String> identity : identities.keySet()) {
      digests.append(", %s AS identity%s".formatted(digest(identity, image), number++));
    }
    return "SELECT %s AS part, tableoid AS relation, ctid AS address, %s FROM %s"
        .formatted(part, digests, from);
  }

  private static String digest(Collection<String> names, Function<String, String> image) {
    return names.stream().map(image).collect(joining(", ", "sha256(record_send(ROW(", ")))"));
  }
}
