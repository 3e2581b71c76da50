package io.tailrace.sink.postgres.state;

import io.tailrace.postgres.Queries;
import io.tailrace.sink.postgres.metrics.LogMetrics;
import io.tailrace.sink.postgres.metrics.TableCopy;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Notes how many rows each snapshot of a log has loaded, for the rates in {@code
 * tailrace.table_status}. A table has two samples, and the newer replaces the older every half
 * minute, so a rate covers the last minute at most.
 */
public final class CopySampler {
  /** Each table is several series for whoever collects the metrics. */
  private static final int TABLES_REPORTED = 100;

  /** Short enough for a sample to be replaced before the view takes it for stale. */
  private static final Duration LONGEST_REST = Duration.ofSeconds(20);

  /**
   * Samples that the view no longer uses are replaced both, so that neither a pause nor an earlier
   * snapshot counts.
   */
  private static final String SAMPLE =
      """
      WITH copies AS (SELECT * FROM tailrace.snapshot_progress WHERE log = ?),
      moving AS (SELECT * FROM copies WHERE loading AND loaded_rows > 0),
      ended AS (DELETE FROM tailrace.snapshot_samples WHERE log = ? AND id NOT IN (SELECT id FROM moving)),
      sampled AS (
        INSERT INTO tailrace.snapshot_samples
        SELECT log, id, coalesce(newer_at, now()), coalesce(newer_rows, loaded_rows), now(), loaded_rows
        FROM moving WHERE newer_at IS NULL OR newer_at < now() - interval '30 s'
        ON CONFLICT (log, id) DO UPDATE
        SET older_at = excluded.older_at, older_rows = excluded.older_rows,
          newer_at = excluded.newer_at, newer_rows = excluded.newer_rows)
      SELECT count(*) > 0 OR EXISTS (SELECT FROM tailrace.snapshot_waits WHERE log = ?) FROM copies
      """;

  private static final String COPIES =
      """
      SELECT name, copied_rows, coalesce(percent, -1), coalesce(rows_per_second, -1),
        coalesce(extract(epoch FROM time_left)::bigint, -1), coalesce(waiting_for, '')
      FROM tailrace.table_status WHERE log = ? AND (state = 'copying' OR waiting_for IS NOT NULL)
      ORDER BY rows_per_second DESC NULLS LAST, waiting_for IS NULL, name LIMIT ?
      """;

  private final Connection connection;
  private final String log;
  private long dueAt = System.nanoTime();

  /** For the log's session. */
  public CopySampler(Connection connection, String log) {
    this.connection = connection;
    this.log = log;
  }

  /** Between transactions, every few seconds. The caller commits. */
  public void sample(LogMetrics metrics) throws SQLException {
    long began = System.nanoTime();
    if (began - dueAt >= 0) {
      metrics.setCopies(Queries.holds(connection, SAMPLE, log, log, log) ? copies() : Map.of());
      // With very many tables or chunks, it must not take the session from the changes.
      dueAt = began + Math.min(20 * (System.nanoTime() - began), LONGEST_REST.toNanos());
    }
  }

  private Map<String, TableCopy> copies() throws SQLException {
    return Queries.list(connection, COPIES, CopySampler::read, log, TABLES_REPORTED).stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, (first, next) -> first));
  }

  private static Map.Entry<String, TableCopy> read(ResultSet row) throws SQLException {
    String waitingFor = row.getString(6);
    return Map.entry(
        row.getString(1),
        new TableCopy(
            row.getLong(2),
            row.getDouble(3),
            row.getLong(4),
            row.getLong(5),
            !waitingFor.isEmpty(),
            waitingFor));
  }
}
