package io.tailrace.sink.postgres.log;

import io.tailrace.core.model.Position;
import io.tailrace.core.sink.LogFollower;
import io.tailrace.core.sink.SkipPlan;
import io.tailrace.core.sink.api.ChangeWriter;
import io.tailrace.core.sink.api.Progress;
import io.tailrace.core.sink.api.SchemaApplier;
import io.tailrace.core.sink.api.SnapshotLoader;
import io.tailrace.core.sink.api.TableState;
import io.tailrace.core.sink.api.Target;
import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.metrics.LogMetrics;
import io.tailrace.sink.postgres.session.TargetSession;
import io.tailrace.sink.postgres.state.ProgressStore;
import io.tailrace.sink.postgres.state.WriterFence;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One log's session as a {@link Target}: holds the three parts, and commits their work. */
final class PostgresTarget implements Target, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PostgresTarget.class);

  /** How often it looks for an operator's request to retry, while anything is in quarantine. */
  private static final Duration POLL_INTERVAL = Duration.ofMillis(400);

  private final TargetSession session;
  private final WriterFence fence;
  private final String log;
  private final SinkConfig config;
  private final ProgressStore progress;
  private final LogMetrics metrics;
  private SessionState work;
  private ChangeWriter changes;
  private PostgresSnapshotLoader snapshots;

  /** The source's runs as of this session's last retry. A resync begins a new one. */
  private @Nullable List<String> retriedIn;

  private long polledAt = System.nanoTime();

  PostgresTarget(
      TargetSession session,
      WriterFence fence,
      SinkConfig config,
      ProgressStore progress,
      LogMetrics metrics)
      throws SQLException {
    this.session = session;
    this.fence = fence;
    this.log = fence.log();
    this.config = config;
    this.progress = progress;
    this.metrics = metrics;
    loadState();
  }

  private void loadState() throws SQLException {
    work = new SessionState(session, log, config, metrics);
    changes = new PostgresChangeWriter(work);
    snapshots = new PostgresSnapshotLoader(work, fence, config.url());
  }

  /** A follower that goes on from the last commit, once {@link #resume} has run. */
  LogFollower follower(SkipPlan skipPlan) throws SQLException {
    return new LogFollower(log, this, progress.load(), work.tables.states(), skipPlan);
  }

  /** Forgets the tables that others have dropped, and returns the live ones with their causes. */
  Map<String, String> forgetMissing() throws SQLException {
    return work.router.forgetMissing();
  }

  /** Forgets whatever else others have dropped, so that it is made anew. */
  void audit() throws SQLException {
    work.router.alter(schema -> schema.forgetOthers(work.tables::awaitsSnapshot));
  }

  /** Does what waited for the last commit. */
  void resume(Progress stored) throws SQLException {
    work.position = stored.history() == null ? null : stored.history().position().toString();
    work.committed();
    retryQuarantine(stored);
    metrics.setTables(work.tables.phaseCounts());
    metrics.reached(stored);
  }

  /** Between transactions: retries once in each session and run, and whenever that is asked for. */
  void retryQuarantine(Progress committed) throws SQLException {
    boolean fresh = !committed.runs().equals(retriedIn);
    retriedIn = committed.runs();
    if (metrics.deadLetters() > 0
        && (fresh || System.nanoTime() - polledAt > POLL_INTERVAL.toNanos())) {
      work.retry(fresh);
      polledAt = System.nanoTime();
    }
  }

  @Override
  public String label(String table) {
    return work.tables.name(table);
  }

  @Override
  public void setLabel(String table, String name) {
    work.tables.named(table, name);
  }

  @Override
  public void setPosition(Position position) {
    work.position = position.toString();
  }

  @Override
  public ChangeWriter changes() {
    return changes;
  }

  @Override
  public SchemaApplier schema() {
    return new PostgresSchemaApplier(work);
  }

  @Override
  public SnapshotLoader snapshots() {
    return snapshots;
  }

  @Override
  public void commit(Progress reached, Map<String, TableState> tables) throws SQLException {
    work.save(tables);
    progress.save(reached);
    session.connection().commit();
    tables.forEach(this::warnIfBroken);
    work.committed();
    retryQuarantine(reached);
    snapshots.committed();
    metrics.setTables(work.tables.phaseCounts());
    metrics.reached(reached);
  }

  private void warnIfBroken(String table, TableState state) {
    if (state.phase() == TableState.Phase.BROKEN && state.cause() != null) {
      LOG.warn("The table {} of topic {} is broken. {}", label(table), log, state.cause());
    }
  }

  @Override
  public void rollback() throws SQLException {
    session.connection().rollback();
    snapshots.dropJob();
    loadState();
    session.connection().commit();
  }

  @Override
  public void close() {
    snapshots.close();
  }
}
