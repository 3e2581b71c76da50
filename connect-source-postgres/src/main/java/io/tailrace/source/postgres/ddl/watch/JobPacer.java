package io.tailrace.source.postgres.ddl.watch;

import io.tailrace.postgres.Queries;
import java.sql.SQLException;
import java.time.Duration;

/** Spaces a recurring job, so that it takes a small share of the time on a large catalog too. */
final class JobPacer {
  private final Duration least;
  private final int restPerWork;
  private final Duration most;
  private long due = System.nanoTime();
  private long lastWork;

  /** The rest after a run is a multiple of its length, between two bounds. */
  JobPacer(Duration least, int restPerWork, Duration most) {
    this.least = least;
    this.restPerWork = restPerWork;
    this.most = most;
  }

  /** Runs the job if its time has come. */
  void run(Queries.Action job) throws SQLException {
    long start = System.nanoTime();
    if (start - due < 0) {
      return;
    }
    try {
      job.run();
    } finally {
      long end = System.nanoTime();
      // One slow run, on a cold cache or behind a lock, says little about the job.
      long rest = Math.min(lastWork, end - start) * restPerWork;
      lastWork = end - start;
      due = end + Math.min(most.toNanos(), Math.max(least.toNanos(), rest));
    }
  }
}
