package io.tailrace.source.cockroach.feed;

import io.tailrace.core.spool.Spool;
import io.tailrace.source.cockroach.feed.FeedMessage.Version;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Keeps the highest version of each row. When the rows outgrow memory it splits them by a hash of
 * their key into spooled buckets, and does the same for one bucket at a time.
 */
final class LatestVersions implements AutoCloseable {
  private static final int BUCKETS = 32;

  private record RowId(String topic, String key) {}

  private final Spool spool;
  private final long memory;
  private final int depth;
  private final Map<RowId, Version> latest = new LinkedHashMap<>();
  private final List<VersionBuffer> buckets = new ArrayList<>();
  private long weight;

  LatestVersions(Spool spool, long memory, int depth) {
    this.spool = spool;
    this.memory = memory;
    this.depth = depth;
  }

  void add(Version version) {
    if (!buckets.isEmpty()) {
      bucketOf(version).add(version);
      return;
    }
    RowId row = new RowId(version.topic(), version.key());
    Version known = latest.get(row);
    if (known != null && known.updated().isAfter(version.updated())) {
      return;
    }
    latest.put(row, version);
    weight += version.weight() - (known == null ? 0 : known.weight());
    if (weight > memory && latest.size() > 1) {
      split();
    }
  }

  void drain(VersionWindow.Reader reader) throws SQLException {
    for (Version version : latest.values()) {
      reader.accept(version);
    }
    for (VersionBuffer bucket : buckets) {
      try (LatestVersions part = new LatestVersions(spool, memory, depth + 1)) {
        bucket.drain(part::add);
        part.drain(reader);
      }
    }
  }

  @Override
  public void close() {
    buckets.forEach(VersionBuffer::close);
  }

  private void split() {
    for (int i = 0; i < BUCKETS; i++) {
      buckets.add(new VersionBuffer(spool, 0));
    }
    latest.values().forEach(this::add);
    latest.clear();
  }

  /** Another hash at each depth: keys that String.hashCode cannot tell apart must part too. */
  private VersionBuffer bucketOf(Version version) {
    String row = version.topic() + version.key();
    long hash = depth;
    for (int i = 0; i < row.length(); i++) {
      hash = (hash ^ (hash >>> 29) ^ row.charAt(i)) * 0x9E3779B97F4A7C15L;
    }
    return buckets.get((int) (hash >>> 40) % BUCKETS);
  }
}
