package io.tailrace.sink.postgres.snapshot;

import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.model.Column;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The SQL for keys that a resumable snapshot has brought more than once. One row of each is kept.
 * That is right only if the queue replaces or deletes it, or if a resumed snapshot has repeated the
 * same row. Otherwise the source itself has the key twice, or the target takes two keys for one.
 */
record DuplicateKeys(String log, String table, Node staging) {
  private static final String REMOVE =
      """
      WITH extra AS (
        SELECT * FROM (
          SELECT ctid AS place, first_value(ctid) OVER (PARTITION BY %2$s) AS kept FROM %1$s) keyed
        WHERE place <> kept),
      gone AS (
        DELETE FROM %1$s s USING extra e WHERE s.ctid = e.place RETURNING e.kept, %3$s AS image)
      INSERT INTO tailrace.snapshot_duplicates (log, id, place, version)
      SELECT DISTINCT ON (gone.kept) %4$s, %5$s, gone.kept, first.version
      FROM gone,
        LATERAL (SELECT s.xmin AS version, %3$s AS image FROM %1$s s WHERE s.ctid = gone.kept OFFSET 0) first
      WHERE gone.image IS NULL OR gone.image <> first.image""";

  private static final String KEPT_ROW = "FROM %s s WHERE s.ctid = d.place AND s.xmin = d.version";

  /** Keeps one row of each key, and remembers those that the queue has to replace. */
  String removal(boolean resumed) {
    List<String> columns =
        staging.have().columns().stream()
            .filter(column -> !Column.TOMBSTONES.contains(column))
            .map(Column::name)
            .toList();
    return REMOVE.formatted(
        staging.where().sql(),
        Quote.names(key()),
        resumed ? text(columns) : "NULL::text",
        Quote.literal(log),
        Quote.literal(table));
  }

  /**
   * After the replay: forgets the rows that have been replaced. Rows that were read before and
   * after the source dropped a column differ in just that, so then nothing can be told.
   */
  String acquittal(boolean resumed) {
    String dropped =
        "EXISTS (SELECT FROM pg_attribute WHERE attrelid = %s::regclass AND attisdropped)"
            .formatted(Quote.literal(staging.where().sql()));
    return "DELETE FROM tailrace.snapshot_duplicates d WHERE %s AND (%s OR NOT EXISTS (SELECT %s OFFSET 0))"
        .formatted(ours(), resumed ? dropped : "false", KEPT_ROW.formatted(staging.where().sql()));
  }

  /** The query for one key that is left after that. */
  String example() {
    return "SELECT (SELECT %s %s) FROM tailrace.snapshot_duplicates d WHERE %s LIMIT 1"
        .formatted(text(key()), KEPT_ROW.formatted(staging.where().sql()), ours());
  }

  List<String> key() {
    return staging.want().members().keyNames();
  }

  private String ours() {
    return "d.log = %s AND d.id = %s".formatted(Quote.literal(log), Quote.literal(table));
  }

  private static String text(List<String> columns) {
    return columns.stream()
        .map(column -> "s." + Quote.name(column))
        .collect(Collectors.joining(", ", "ROW(", ")::text"));
  }
}
