package io.tailrace.sink.postgres.snapshot;

import io.tailrace.core.runtime.DaemonThreads;
import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.state.WriterFence;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Runs the jobs of one log's ends on other sessions, a few at a time. The log's session never waits
 * for one, so the two can only deadlock where the server sees it. Jobs start from what is
 * committed, so they go on through a rollback.
 */
public final class BackgroundJobs implements AutoCloseable {
  private final Connection writer;
  private final WriterFence fence;
  private final SinkConfig config;
  private final ThreadPoolExecutor threads;

  /** By the id of each table of its end. */
  private final Map<String, Round> rounds = new HashMap<>();

  private final List<Round> uncommitted = new ArrayList<>();

  /** The jobs that one end has asked for at once. They are of one step, but for a last one. */
  public static final class Round {
    private final List<String> tables;
    private final List<JobSession> sessions;

    private Round(List<String> tables, List<JobSession> sessions) {
      this.tables = tables;
      this.sessions = sessions;
    }

    public List<EndJob> jobs() {
      return sessions.stream().map(session -> session.job).toList();
    }

    public boolean isOver() {
      return sessions.stream().allMatch(session -> session.ended.isDone());
    }

    /** For each table that a session is at work on, one such session's pid. */
    public Map<String, Integer> pids() {
      Map<String, Integer> pids = new HashMap<>();
      for (JobSession session : sessions) {
        Integer pid = session.pid();
        if (pid != null) {
          session.job.tables().forEach(table -> pids.putIfAbsent(table, pid));
        }
      }
      return pids;
    }

    /** Once it is over. */
    public List<SQLException> failures() {
      return sessions.stream().map(JobSession::failure).filter(Objects::nonNull).toList();
    }
  }

  /** {@code writer} is the log's session. */
  public BackgroundJobs(Connection writer, WriterFence fence, SinkConfig config) {
    this.writer = writer;
    this.fence = fence;
    this.config = config;
    threads =
        new ThreadPoolExecutor(
            config.copyThreads(),
            config.copyThreads(),
            1,
            TimeUnit.MINUTES,
            new LinkedBlockingQueue<>(),
            DaemonThreads.named("tailrace-sink-snapshot-" + fence.log()));
    threads.allowCoreThreadTimeOut(true);
  }

  /** The jobs start after the next commit. Their end may have no other round. */
  public void add(List<String> tables, List<EndJob> jobs) {
    Round round =
        new Round(
            tables, jobs.stream().map(job -> new JobSession(job, fence, config.url())).toList());
    tables.forEach(table -> rounds.put(table, round));
    uncommitted.add(round);
  }

  /** The round of a table's end, until it is removed. */
  public Optional<Round> of(String table) {
    return Optional.ofNullable(rounds.get(table));
  }

  /** Returns when its jobs can commit nothing more, with the tables of its end. */
  public List<String> remove(Round round) throws SQLException {
    // All of them first, or one would take the thread of another.
    round.sessions.forEach(JobSession::close);
    for (JobSession session : round.sessions) {
      if (!session.ended.isDone() || session.failure() != null) {
        session.cancel(writer);
      }
    }
    round.tables.forEach(rounds::remove);
    uncommitted.remove(round);
    return round.tables;
  }

  public void committed() {
    for (Round round : uncommitted) {
      Map<List<String>, CompletableFuture<?>> earlier = new HashMap<>();
      for (JobSession session : round.sessions) {
        CompletableFuture<?> before = earlier.get(session.job.tables());
        if (before != null && session.job.exclusive()) {
          CompletableFuture<?> unused = before.thenRunAsync(session::run, threads);
        } else {
          threads.execute(session::run);
        }
        earlier.merge(session.job.tables(), session.ended, CompletableFuture::allOf);
      }
    }
    uncommitted.clear();
  }

  public void rolledBack() {
    uncommitted.forEach(round -> round.tables.forEach(rounds::remove));
    uncommitted.clear();
  }

  /** Cuts all sessions off, and does not wait. */
  @Override
  public void close() {
    rounds.values().stream().distinct().forEach(it -> it.sessions.forEach(JobSession::close));
    threads.shutdownNow();
  }
}
