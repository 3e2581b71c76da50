package io.tailrace.cli.verify;

import io.tailrace.cli.verify.plan.SessionPair;
import io.tailrace.cli.verify.plan.SessionPair.Both;
import io.tailrace.cli.verify.plan.TablePair;
import io.tailrace.cli.verify.plan.TableRows;
import io.tailrace.cli.verify.plan.TableRows.Digest;
import io.tailrace.cli.verify.plan.TableRows.Range;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.LongConsumer;

/**
 * Reads one table and names the keys whose rows differed when it read them. It narrows down from
 * key ranges to buckets of hashes to rows, and only the last step sends rows over the network.
 */
record RowComparison(SessionPair sides, TablePair pair, RowRecheck suspects, TableReport report) {
  private static final int ROWS_PER_RANGE = 100_000;
  private static final int ROWS_PER_BUCKET = 64;
  private static final int MOST_BUCKETS = 1 << 16;

  /** The low bits of a row's hash that choose its bucket. */
  private int mask() {
    long rows =
        pair.ranged() ? Math.min(pair.estimatedRows(), ROWS_PER_RANGE) : pair.estimatedRows();
    return (int) Math.min(MOST_BUCKETS, Long.highestOneBit(rows / ROWS_PER_BUCKET + 16)) - 1;
  }

  /**
   * @param progress is told how many of the source's rows each step has read
   */
  void run(LongConsumer progress) throws SQLException {
    pair.source().prepare();
    pair.target().prepare();
    List<String> after = List.of();
    do {
      List<String> last = pair.ranged() ? pair.source().keyAfter(after, ROWS_PER_RANGE) : List.of();
      Range range = new Range(after, last);
      Both<Map<Integer, Digest>> digests =
          sides.ask(
              () -> pair.source().digests(range, mask()),
              () -> pair.target().digests(range, mask()));
      long rows = digests.source().values().stream().mapToLong(Digest::rows).sum();
      report.read(rows);
      progress.accept(rows);
      if (!narrow(range, differing(digests))) {
        report.stopEarly();
        return;
      }
      after = last;
    } while (!after.isEmpty());
  }

  private static Set<Integer> differing(Both<Map<Integer, Digest>> digests) {
    Set<Integer> buckets = new HashSet<>(digests.source().keySet());
    buckets.addAll(digests.target().keySet());
    buckets.removeIf(
        bucket -> Objects.equals(digests.source().get(bucket), digests.target().get(bucket)));
    return buckets;
  }

  /** Returns false once so much differs that reading on would tell nothing new. */
  private boolean narrow(Range range, Set<Integer> buckets) throws SQLException {
    OptionalLong lowest =
        buckets.isEmpty() ? OptionalLong.empty() : OptionalLong.of(Long.MIN_VALUE);
    while (lowest.isPresent()) {
      lowest = collect(range, buckets, lowest.getAsLong());
      // Only now: a lock still held on the target could stop the sink that settling waits for.
      if (suspects.isFull()) {
        suspects.settle();
        if (report.isFull()) {
          return false;
        }
      }
    }
    return true;
  }

  /** Merges the two lists of hashes. Returns where to go on, if the suspects had no more room. */
  private OptionalLong collect(Range range, Set<Integer> buckets, long lowest) throws SQLException {
    return sides.inTransactions(
        () -> {
          Both<Cursor> cursors =
              sides.ask(
                  () -> new Cursor(pair.source().list(range, mask(), buckets, lowest)),
                  () -> new Cursor(pair.target().list(range, mask(), buckets, lowest)));
          try (Cursor source = cursors.source();
              Cursor target = cursors.target()) {
            return merge(source, target);
          }
        });
  }

  private OptionalLong merge(Cursor source, Cursor target) throws SQLException {
    while (source.hasRow || target.hasRow) {
      Cursor first =
          !target.hasRow || (source.hasRow && source.hash() <= target.hash()) ? source : target;
      long hash = first.hash();
      if (suspects.isFull()) {
        return OptionalLong.of(hash);
      }
      if (source.count(hash) != target.count(hash)) {
        suspects.add(pair, report, TableRows.key(first.rows));
      }
      source.pass(hash);
      target.pass(hash);
    }
    return OptionalLong.empty();
  }

  /** A place in what {@link TableRows#list} returns. */
  private static final class Cursor implements AutoCloseable {
    private final ResultSet rows;
    private boolean hasRow;

    Cursor(ResultSet rows) throws SQLException {
      this.rows = rows;
      this.hasRow = rows.next();
    }

    long hash() throws SQLException {
      return rows.getLong(3);
    }

    long count(long hash) throws SQLException {
      return hasRow && hash() == hash ? rows.getLong(2) : 0;
    }

    void pass(long hash) throws SQLException {
      if (count(hash) > 0) {
        hasRow = rows.next();
      }
    }

    @Override
    public void close() throws SQLException {
      rows.close();
    }
  }
}
