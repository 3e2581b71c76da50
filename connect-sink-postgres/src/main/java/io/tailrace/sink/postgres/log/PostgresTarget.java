package io.tailrace.sink.postgres.log;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Table;
import io.tailrace.core.sink.LogFollower;
import io.tailrace.core.sink.SkipPlan;
import io.tailrace.core.sink.api.Progress;
import io.tailrace.core.sink.api.TableState;
import io.tailrace.core.sink.api.Target;
import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.metrics.LogMetrics;
import io.tailrace.sink.postgres.schema.TargetSchema;
import io.tailrace.sink.postgres.session.TargetSession;
import io.tailrace.sink.postgres.state.ProgressStore;
import io.tailrace.sink.postgres.table.TargetTable;
import io.tailrace.sink.postgres.write.RefusedRow;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One log's view of the target: sends rows to the writer and DDL to the schema, in order. */
final class PostgresTarget implements Target {
  private static final Logger LOG = LoggerFactory.getLogger(PostgresTarget.class);

  /** How often it looks for an operator's request to retry, while anything is in quarantine. */
  private static final Duration POLL_INTERVAL = Duration.ofMillis(400);

  private final TargetSession session;
  private final String log;
  private final SinkConfig config;
  private final ProgressStore progress;
  private final LogMetrics metrics;
  private SessionState work;

  /** The source's runs as of this session's last retry. A resync begins a new one. */
  private @Nullable List<String> retriedIn;

  private long polledAt = System.nanoTime();

  PostgresTarget(
      TargetSession session,
      String log,
      SinkConfig config,
      ProgressStore progress,
      LogMetrics metrics)
      throws SQLException {
    this.session = session;
    this.log = log;
    this.config = config;
    this.progress = progress;
    this.metrics = metrics;
    this.work = new SessionState(session, log, config, metrics);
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
    work.router.alter(schema -> schema.forgetOthers(work.tables::awaitsCopy));
  }

  /** Does what waited for the last commit. */
  void resume(Progress stored) throws SQLException {
    work.position = stored.history() == null ? null : stored.history().position().toString();
    work.committed();
    retryQuarantine(stored);
    metrics.setTables(work.tables.states().values());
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
  public Optional<String> obstacle(String table) throws SQLException {
    return work.router.obstacle(table);
  }

  @Override
  public void flush() throws SQLException {
    work.writer.flush();
  }

  @Override
  public void setSourceTransaction(Entry.Begin unit) {
    work.position = unit.position().toString();
  }

  @Override
  public void write(Change change) throws SQLException {
    TargetTable table = work.router.live(change.layout().table());
    if (table == null) {
      work.refuse(RefusedRow.withoutTable(change, work.position));
    } else {
      work.writer.write(table, work.oids.inTable(change), work.position);
    }
    work.counts.add(change.operation());
  }

  @Override
  public void truncate(List<String> tables) throws SQLException {
    work.truncate(tables);
  }

  @Override
  public void startOver() throws SQLException {
    work.router.alter(TargetSchema::startOver);
    work.deadLetters.startOver();
  }

  @Override
  public boolean describe(List<Description> descriptions) throws SQLException {
    for (Description description : descriptions) {
      if (description instanceof Table table) {
        setLabel(table.id(), table.label());
      }
    }
    return work.router.describe(descriptions);
  }

  @Override
  public void create(String table) throws SQLException {
    work.router.alter(List.of(table), schema -> schema.create(table));
  }

  @Override
  public void keep(Table table, boolean create) throws SQLException {
    work.router.alter(List.of(table.id()), schema -> schema.keep(table, create));
  }

  @Override
  public void setLive(String table, boolean live) throws SQLException {
    work.router.alter(schema -> schema.setLive(table, live));
  }

  @Override
  public void beginSnapshot(Table table) throws SQLException {
    work.tables.setCopiedRows(table.id(), 0);
    work.indexedCopies.remove(table.id());
    work.router.alter(List.of(table.id()), schema -> schema.beginSnapshot(table));
  }

  @Override
  public void loadRows(Layout layout, String lines) throws SQLException {
    long rows =
        work.writer.load(
            work.router.copy(layout.table()), layout, work.oids.inStaging(layout, lines));
    work.tables.setCopiedRows(layout.table(), work.tables.copiedRows(layout.table()) + rows);
    work.counts.addCopied(rows);
  }

  @Override
  public void backfill(Change change) throws SQLException {
    String table = change.layout().table();
    if (work.indexedCopies.add(table)) {
      work.router.alter(List.of(table), schema -> schema.indexCopy(table));
    }
    work.writer.write(work.router.copy(table), work.oids.inStaging(change), work.position);
    work.counts.add(change.operation());
  }

  @Override
  public void reshapeSnapshot(Table table) throws SQLException {
    work.indexedCopies.remove(table.id());
    work.router.alter(List.of(table.id()), schema -> schema.reshapeSnapshot(table));
  }

  @Override
  public void endSnapshots(List<Table> tables) throws SQLException {
    for (Table table : tables) {
      setLabel(table.id(), table.label());
      work.deadLetters.endCopy(table);
    }
    work.router.alter(
        tables.stream().map(Table::id).toList(),
        schema ->
            schema.endCopy(tables, Objects.toString(work.position, ""), work.writer::transfer));
    for (Table table : tables) {
      long rows = work.tables.copiedRows(table.id());
      LOG.info("Copied {} from topic {}: {} rows", table.label(), log, rows);
    }
  }

  @Override
  public void discardSnapshot(String table) throws SQLException {
    work.router.alter(schema -> schema.discardSnapshot(table));
    work.deadLetters.discardSnapshot(table);
  }

  @Override
  public void commit(Progress reached, Map<String, TableState> tables) throws SQLException {
    work.save(tables);
    progress.save(reached);
    session.connection().commit();
    tables.forEach(this::warnIfBroken);
    work.committed();
    retryQuarantine(reached);
    if (!tables.isEmpty()) {
      metrics.setTables(work.tables.states().values());
    }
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
    work = new SessionState(session, log, config, metrics);
    session.connection().commit();
  }
}
