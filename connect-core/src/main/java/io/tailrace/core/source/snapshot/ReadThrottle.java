package io.tailrace.core.source.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.source.rows.ChunkBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;

/** Keeps the reading of snapshots to a rate. Each read is paid for afterwards. */
final class ReadThrottle {
  private static final long LARGEST_CHUNK = 2 << 20;

  /** For all threads together. Twice as much may be in memory. */
  private static final long LARGEST_ROUND = 16 << 20;

  private static final long SMALLEST_CHUNK = 16 << 10;

  /** How much of an idle time is made up for, since a read begins a little after it may. */
  private static final Duration CREDIT = Duration.ofMillis(250);

  private final long rate;
  private final int threads;
  private final InstantSource clock;
  private Instant paidUntil = Instant.MIN;

  /**
   * @param rate in bytes a second; 0 for no limit
   */
  ReadThrottle(long rate, int threads, InstantSource clock) {
    this.rate = rate;
    this.threads = threads;
    this.clock = clock;
  }

  /** So that all threads together read half a second's worth at most. */
  long chunkSize() {
    long round = rate == 0 ? LARGEST_ROUND : Math.min(LARGEST_ROUND, rate / 2);
    return Math.max(SMALLEST_CHUNK, Math.min(LARGEST_CHUNK, round / threads));
  }

  void charge(ChunkBuffer rows) {
    if (rate > 0) {
      long bytes = rows.entries().stream().mapToLong(it -> it.text().getBytes(UTF_8).length).sum();
      Instant from = Collections.max(List.of(paidUntil, clock.instant().minus(CREDIT)));
      paidUntil = from.plus(Duration.ofSeconds(bytes).dividedBy(rate));
    }
  }

  /** Zero if a read may begin. */
  Duration delay() {
    Instant now = clock.instant();
    return paidUntil.isAfter(now) ? Duration.between(now, paidUntil) : Duration.ZERO;
  }
}
