package io.tailrace.sink.postgres.log;

import io.tailrace.postgres.SqlStates;
import io.tailrace.sink.postgres.snapshot.BackgroundJobs;
import io.tailrace.sink.postgres.snapshot.BackgroundJobs.Round;
import io.tailrace.sink.postgres.snapshot.EndJob;
import io.tailrace.sink.postgres.state.SnapshotStep;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has the jobs of ends run, on other sessions or on the log's, and takes in what they have done. A
 * job is never repeated as it is: what is left to do is planned again.
 */
final class EndJobRunner {
  private static final Logger LOG = LoggerFactory.getLogger(EndJobRunner.class);

  private final SessionState work;
  private final BackgroundJobs background;
  private final Headway headway;
  private final Duration faultTimeout;

  /** By the first table of each end whose last jobs have failed. */
  private final Map<String, JobRetries> retries = new HashMap<>();

  EndJobRunner(
      SessionState work, BackgroundJobs background, Headway headway, Duration faultTimeout) {
    this.work = work;
    this.background = background;
    this.headway = headway;
    this.faultTimeout = faultTimeout;
  }

  /** Whether an end's jobs are at work, or wait for their turn or for another try. */
  boolean isBusy(List<String> tables) {
    JobRetries failed = retries.get(tables.get(0));
    return (failed != null && failed.isPausing())
        || background.of(tables.get(0)).filter(round -> !round.isOver()).isPresent();
  }

  /** Whether other sessions have failed at an end's present step for good. */
  boolean hasGivenUp(List<String> tables) {
    JobRetries failed = retries.get(tables.get(0));
    return failed != null && failed.hasGivenUp();
  }

  /** Tells operators which sessions are at work, and returns whether that is news. */
  boolean show(List<String> tables) {
    boolean news = false;
    Optional<Round> round = background.of(tables.get(0));
    if (round.isPresent()) {
      Map<String, Integer> pids = round.get().pids();
      for (EndJob job : round.get().jobs()) {
        for (String table : job.tables()) {
          news |= work.snapshots.of(table).show(job.step(), pids.get(table));
        }
      }
    }
    return news;
  }

  void start(List<String> tables, List<EndJob> jobs) {
    headway.stepBegan(tables);
    background.add(tables, jobs);
    show(tables);
  }

  void runHere(List<String> tables, List<EndJob> jobs) throws SQLException {
    if (jobs.isEmpty()) {
      return;
    }
    for (EndJob job : jobs) {
      work.router.alter(job.tables(), unused -> work.planner.run(job, work.connection));
    }
    succeeded(tables, jobs);
  }

  /** For an end that is not busy: takes in its last jobs, if it has had any. */
  void collect(List<String> tables) throws SQLException {
    Round round = background.of(tables.get(0)).orElse(null);
    if (round == null) {
      return;
    }
    show(tables);
    background.remove(round);
    List<SQLException> failures = round.failures();
    if (failures.isEmpty()) {
      headway.stepEnded(tables);
      succeeded(tables, round.jobs());
      return;
    }
    refresh(tables);
    JobRetries failed = retries.get(tables.get(0));
    if (failed == null) {
      long bytes = work.router.call(tables, () -> work.planner.size(tables));
      failed = new JobRetries(bytes, faultTimeout);
      retries.put(tables.get(0), failed);
    }
    failed.failed(failures);
    LOG.warn(
        "Ending the copy of {} failed in the background, {}: {}",
        work.tables.name(tables.get(0)),
        failed.hasGivenUp() ? "so the other tables wait for it" : "and is tried again",
        SqlStates.message(failures.get(0)));
  }

  /** Ends the jobs of a table's end, and takes in what they have committed until then. */
  void cancel(String table) throws SQLException {
    retries.remove(table);
    Optional<Round> round = background.of(table);
    if (round.isPresent()) {
      refresh(background.remove(round.get()));
    }
  }

  private void succeeded(List<String> tables, List<EndJob> jobs) throws SQLException {
    retries.remove(tables.get(0));
    refresh(tables);
    for (EndJob job : jobs) {
      if (job.step() == SnapshotStep.REPLAYING) {
        work.router.alter(job.tables(), unused -> work.planner.requireNoDuplicates(job.tables()));
      }
    }
  }

  private void refresh(List<String> tables) throws SQLException {
    work.snapshots.refresh(tables);
    work.router.alter(tables, unused -> work.planner.noteIndexes(tables));
  }
}
