package io.tailrace.core.source.rows;

import static java.util.Objects.requireNonNullElse;

import io.tailrace.core.model.Position;
import io.tailrace.core.source.state.ResumableSnapshot;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The rows that were lately read again, which decides whether an update needs another read. */
final class RereadHistory {
  private static final long MOST_WEIGHT = 8 << 20;
  private static final int KEY_OVERHEAD = 180;

  /** The least recently used comes first. */
  private final Map<Key, Read> reads = new LinkedHashMap<>(16, 0.75f, true);

  private long weight;

  private record Key(ResumableSnapshot of, String text) {}

  /**
   * @param head until the stream has passed it, the staging table may be ahead for this key
   * @param present the staging table is sure to have the row
   */
  private record Read(Position head, boolean present) {}

  void add(ResumableSnapshot snapshot, String key, Position head, boolean present) {
    if (reads.put(new Key(snapshot, key), new Read(head, present)) == null) {
      weight += (long) key.length() + KEY_OVERHEAD;
    }
    for (Iterator<Map.Entry<Key, Read>> each = reads.entrySet().iterator();
        weight > MOST_WEIGHT;
        each.remove()) {
      Map.Entry<Key, Read> oldest = each.next();
      ResumableSnapshot of = oldest.getKey().of();
      Position at = oldest.getValue().head();
      of.lastForgotten = Position.max(requireNonNullElse(of.lastForgotten, at), at);
      if (!oldest.getValue().present()) {
        of.lastForgottenMissing = Position.max(requireNonNullElse(of.lastForgottenMissing, at), at);
      }
      weight -= (long) oldest.getKey().text().length() + KEY_OVERHEAD;
    }
  }

  /** Whether the staging table has this row, with unsent values that later changes put right. */
  boolean isPresent(ResumableSnapshot snapshot, String key) {
    Read read = reads.get(new Key(snapshot, key));
    return read != null && read.present();
  }

  /** Whether a read of this key may have seen the transaction that ends here. */
  boolean mayBeAhead(ResumableSnapshot snapshot, String key, Position transaction) {
    Read read = reads.get(new Key(snapshot, key));
    return covers(read == null ? snapshot.lastForgotten : read.head(), transaction);
  }

  /**
   * Whether such a read may have found the row gone. If every forgotten key counted, a stream that
   * lags by more keys than fit here would read rows again for ever.
   */
  boolean mayBeMissing(ResumableSnapshot snapshot, String key, Position transaction) {
    Read read = reads.get(new Key(snapshot, key));
    return read == null
        ? covers(snapshot.lastForgottenMissing, transaction)
        : !read.present() && covers(read.head(), transaction);
  }

  private static boolean covers(@Nullable Position head, Position transaction) {
    return head != null && !transaction.isAfter(head);
  }

  void clear() {
    if (weight > 0) {
      reads.clear();
      weight = 0;
    }
  }
}
