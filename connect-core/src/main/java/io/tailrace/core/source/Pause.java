package io.tailrace.core.source;

import io.tailrace.core.runtime.Backoff;
import io.tailrace.core.runtime.Limit;
import io.tailrace.core.runtime.Streak;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Optional;
import org.apache.kafka.connect.errors.ConnectException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps work from being tried again too soon, without blocking the thread that does it. */
final class Pause {
  private static final Logger LOG = LoggerFactory.getLogger(Pause.class);

  private final Source source;
  private final SourceMetrics metrics;
  private final InstantSource clock;
  private final Streak streak;
  private final Backoff backoff = new Backoff();
  private Instant end = Instant.MIN;

  Pause(Source source, SourceContext context, InstantSource clock) {
    this.source = source;
    this.metrics = context.metrics();
    this.streak = new Streak(context.config().faultTimeout(), clock);
    this.clock = clock;
  }

  boolean isOver() {
    return !clock.instant().isBefore(end);
  }

  Duration start() {
    Duration wait = backoff.next();
    end = clock.instant().plus(wait);
    return wait;
  }

  /** Starts a pause if trying again can help, and otherwise throws what stops the task. */
  Duration after(String what, Exception failure) {
    Optional<Limit> limit =
        failure instanceof SQLException sql ? source.limit(sql) : Optional.empty();
    if (limit.isPresent() && streak.isHopelessAfter(limit.get())) {
      throw new ConnectException(
          "%s, try after try: %s. %s, then restart the task; nothing is lost."
              .formatted(what, failure.getMessage(), limit.get().remedy()),
          failure);
    }
    if (failure instanceof CopyVoidException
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
        what
            + ": "
            + failure.getMessage()
            + ". Remove the cause and restart the task; nothing is lost.",
        failure);
  }

  /** Some work has succeeded, so the failures so far were no limit that stays. */
  void progressed() {
    streak.reset();
  }

  void reset() {
    backoff.reset();
    streak.reset();
  }
}
