package io.tailrace.source.postgres.ddl.watch;

import io.tailrace.postgres.ServerLimits;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.postgres.catalog.XidSnapshot;
import io.tailrace.source.postgres.ddl.SchemaTracker;
import io.tailrace.source.postgres.describe.DescriptionReader;
import io.tailrace.source.postgres.jdbc.Line;
import io.tailrace.source.postgres.jdbc.Sql;
import io.tailrace.source.postgres.setup.PublicationKeeper;
import io.tailrace.source.postgres.setup.SelectionMatchStore;
import io.tailrace.source.postgres.setup.TriggerInstaller;
import io.tailrace.source.postgres.slot.WalHead;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread that keeps the publication, and looks at the catalog whenever that has changed. It
 * finds what no event reports. An idle source costs it one tiny query a second.
 */
public final class CatalogWatcher implements Runnable {
  private static final Logger LOG = LoggerFactory.getLogger(CatalogWatcher.class);
  private static final String DIGEST = Sql.query(CatalogWatcher.class, "digest");
  private static final Duration TICK = Duration.ofMillis(250);
  private static final Duration SECOND = Duration.ofSeconds(1);

  private static final Duration LONGEST_REST = Duration.ofSeconds(20);

  private final Line line;
  private final DescriptionReader reader;
  private final PublicationKeeper publication;
  private final TriggerInstaller.Status installation;
  private final boolean registered;
  private final SelectionMatchStore matches;
  private final SequencePoller sequences;
  private final CatalogSnapshotQueue snapshots;
  private final RetakeLimit retakes = new RetakeLimit();
  private final JobPacer pollPace = new JobPacer(SECOND, 0, SECOND);
  private final JobPacer digestPace = new JobPacer(Duration.ZERO, 100, LONGEST_REST);
  private final JobPacer publishPace = new JobPacer(Duration.ZERO, 10, LONGEST_REST);
  private final JobPacer lookPace = new JobPacer(TICK, 5, LONGEST_REST);
  private volatile @Nullable Exception failure;
  private @Nullable XidSnapshot lastSnapshot;
  private String lastDigest = "";
  private boolean started;
  private boolean digestDue;
  private boolean unsettled;

  public CatalogWatcher(
      Line line,
      DescriptionReader reader,
      TriggerInstaller.Status installation,
      boolean registered,
      SequencePoller sequences,
      CatalogSnapshotQueue snapshots) {
    this.snapshots = snapshots;
    this.line = line;
    this.reader = reader;
    this.publication = new PublicationKeeper(reader.settings());
    this.installation = installation;
    this.registered = registered;
    this.matches = new SelectionMatchStore(reader.settings());
    this.sequences = sequences;
  }

  /** Throws why the watcher has ended, if it has. */
  public void check() throws SQLException {
    Exception ended = failure;
    if (ended instanceof SQLException e) {
      throw new SQLException(e.getMessage(), e.getSQLState(), e);
    } else if (ended != null) {
      throw new ConnectException(
          "Could not read the source's catalog: " + ended.getMessage(), ended);
    }
  }

  /** Before the thread starts, on the caller's. */
  public CatalogSnapshot first() throws SQLException {
    return look(line.get());
  }

  @Override
  public void run() {
    started = true;
    try {
      while (true) {
        Thread.sleep(TICK.toMillis());
        tick();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (SQLException | RuntimeException e) {
      failure = e;
    }
  }

  private void tick() throws SQLException {
    try {
      Connection connection = line.get();
      pollPace.run(() -> poll(connection));
      if (snapshots.isDue()) {
        lookPace.run(() -> look(connection));
      }
      if (registered) {
        matches.store(connection);
      }
    } catch (SQLException e) {
      if (!SqlStates.isTransient(e)
          || SqlStates.is(e, SchemaTracker.REOPEN)
          || ServerLimits.of(e).isPresent()) {
        throw e;
      }
      LOG.debug("Will look at the catalog again", e);
      snapshots.want();
    }
  }

  private void poll(Connection connection) throws SQLException {
    XidSnapshot snapshot = XidSnapshot.of(connection);
    if (!snapshot.equals(lastSnapshot)) {
      lastSnapshot = snapshot;
      digestDue = true;
      sequences.stir();
    }
    if (digestDue) {
      digestPace.run(() -> compare(connection));
    }
    // The publication cannot wait for the stream: a table without an identity refuses updates.
    if (unsettled && !snapshots.isDue()) {
      publishPace.run(() -> publish(connection));
    }
    sequences.poll(connection);
  }

  private void compare(Connection connection) throws SQLException {
    if (takeDigest(connection)) {
      snapshots.want();
    }
    digestDue = false;
  }

  /**
   * Returns whether the catalog has changed. The publication is then due, also if it has just been
   * kept: the change may have come since, and no later digest will show it.
   */
  private boolean takeDigest(Connection connection) throws SQLException {
    String digest = Sql.value(connection, DIGEST);
    boolean changed = !digest.equals(lastDigest);
    lastDigest = digest;
    unsettled |= changed;
    return changed;
  }

  private void publish(Connection connection) throws SQLException {
    matches.observe(connection);
    unsettled = !publication.synchronise(connection);
  }

  private CatalogSnapshot look(Connection connection) throws SQLException {
    long round = snapshots.begin();
    if (!TriggerInstaller.status(connection, reader.settings()).equals(installation)) {
      throw new SQLException(
          "The event triggers were installed, disabled or removed", SchemaTracker.REOPEN);
    }
    publish(connection);
    takeDigest(connection);
    CatalogSnapshot look = DescriptionReader.consistently(connection, () -> take(connection));
    publication.refusals().forEach(look.causes()::addRefusal);
    sequences.follow(connection, look);
    snapshots.fromWatcher(look, WalHead.mark(connection), round);
    return look;
  }

  private CatalogSnapshot take(Connection inSnapshot) throws SQLException {
    CatalogSnapshot look = CatalogSnapshot.take(inSnapshot, reader);
    // A start would begin anew each time, and so never run out of retakes.
    if (started && !(registered && installation.reports())) {
      retakes.check(look, inSnapshot);
    }
    return look;
  }
}
