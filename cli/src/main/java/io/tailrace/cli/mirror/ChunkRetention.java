package io.tailrace.cli.mirror;

import io.tailrace.postgres.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/**
 * Decides what the partitions beside a mirror's log no longer need. The sink's consumer group
 * cannot tell: it passes over a chunk that the log has yet to name, and comes back for it.
 *
 * <p>A source names a chunk at its first transaction boundary after Kafka has it. So a chunk has
 * been named, or never will be, once the target has committed later frames of the log in several
 * rounds in a row. From then on the target lists it until it is loaded.
 */
final class ChunkRetention {
  /** Of the log's progress: one to reach the boundary, one for the names, one to apply those. */
  private static final int ROUNDS = 3;

  private static final String NEEDS =
      """
      SELECT 0, next_offset FROM tailrace.status WHERE log = ? AND next_offset IS NOT NULL
      UNION ALL
      SELECT partition, min(first_offset) FROM tailrace.snapshot_chunks WHERE log = ? GROUP BY 1
      """;

  /** The ends of all partitions, each taken after the target had passed the log's in the last. */
  private final Deque<Map<Integer, Long>> rounds = new ArrayDeque<>();

  private Map<Integer, Long> earlier = Map.of();

  /** By partition, the first offset that the target is known to need; for the log, its next. */
  static Map<Integer, Long> needs(Connection target, String topic) throws SQLException {
    Map<Integer, Long> needs = new HashMap<>();
    Queries.list(target, NEEDS, row -> Map.entry(row.getInt(1), row.getLong(2)), topic, topic)
        .forEach(need -> needs.put(need.getKey(), need.getValue()));
    return needs;
  }

  /** By partition, the offset before which all may go, while no source is running. */
  static Map<Integer, Long> atRest(Map<Integer, Long> needs, Map<Integer, Long> ends) {
    return logOffset(needs) >= logOffset(ends) ? lower(ends, needs) : Map.of();
  }

  /**
   * The same for a round of a running mirror. It is no more than the last round allowed, for a
   * target that crashes and loses its last commits.
   *
   * @param ends taken after the needs
   */
  Map<Integer, Long> next(Map<Integer, Long> needs, Map<Integer, Long> ends) {
    if (rounds.isEmpty() || logOffset(needs) > logOffset(rounds.getLast())) {
      rounds.add(ends);
    }
    if (rounds.size() > ROUNDS + 1) {
      rounds.remove();
    }
    boolean named =
        rounds.size() > ROUNDS
            && rounds.stream().limit(ROUNDS).allMatch(then -> logOffset(needs) > logOffset(then));
    Map<Integer, Long> now = named ? lower(rounds.getFirst(), needs) : Map.of();
    Map<Integer, Long> both = now.isEmpty() ? now : lower(earlier, now);
    earlier = now;
    return both;
  }

  private static Map<Integer, Long> lower(Map<Integer, Long> offsets, Map<Integer, Long> limits) {
    Map<Integer, Long> lower = new HashMap<>(offsets);
    lower.remove(0);
    lower.replaceAll((number, offset) -> Math.min(offset, limits.getOrDefault(number, offset)));
    return lower;
  }

  private static long logOffset(Map<Integer, Long> offsets) {
    return offsets.getOrDefault(0, 0L);
  }
}
