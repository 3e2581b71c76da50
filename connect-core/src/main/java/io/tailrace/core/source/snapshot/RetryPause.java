package io.tailrace.core.source.snapshot;

import io.tailrace.core.runtime.FailureStreak;
import io.tailrace.core.runtime.ServerLimit;
import io.tailrace.core.source.api.SnapshotAbortedException;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.core.source.api.SourceMetrics;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Optional;
import org.apache.kafka.connect.errors.ConnectException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps work from being tried again too soon, without blocking the thread that does it. */
public final class RetryPause {
  private static final Logger LOG = LoggerFactory.getLogger(RetryPause.class);

  private final Source source;
  private final SourceMetrics metrics;
  private final InstantSource clock;
  private final FailureStreak streak;

  private Instant end = Instant.MIN;

  public RetryPause(Source source, SourceContext context, InstantSource clock) {
    this.source = source;
    this.metrics = context.metrics();
    this.streak = new FailureStreak(context.config().faultTimeout(), clock);
    this.clock = clock;
  }

  boolean isOver() {
    return !clock.instant().isBefore(end);
  }

  public Duration start() {
    Duration wait = streak.nextWait();
    end = clock.instant().plus(wait);
    return wait;
  }

  /** Starts a pause if trying again can help, and otherwise throws what stops the task. */
  public Duration after(String what, Exception failure) {
    Optional<ServerLimit> limit =
        failure instanceof SQLException sql ? source.limit(sql) : Optional.empty();
    if (limit.isPresent() && streak.isHopelessAfter(limit.get())) {
      throw new ConnectException(
          "%s, try after try: %s. %s, then restart the task; nothing is lost."
              .formatted(what, failure.getMessage(), limit.get().remedy()),
          failure);
    }
    if (failure instanceof SnapshotAbortedException
        || (failure instanceof SQLException sql && source.isTransient(sql))) {
      Duration wait = start();
      metrics.retried();
      LOG.warn("{}: {}. Trying again in {} ms", what, failure.getMessage(), wait.toMillis());
      return wait;
    }
    if (failure instanceof RuntimeException unchecked) {
      throw unchecked;
    }
    throw new ConnectException(
        "%s: %s. Remove the cause and restart the task; nothing is lost."
            .formatted(what, failure.getMessage()),
        failure);
  }

  void progressed() {
    streak.progressed();
  }

  public void reset() {
    streak.reset();
  }
}
