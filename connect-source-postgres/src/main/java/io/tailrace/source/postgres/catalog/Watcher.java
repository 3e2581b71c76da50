package io.tailrace.source.postgres.catalog;

import io.tailrace.postgres.ServerLimits;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.postgres.slot.Head;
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
final class Watcher implements Runnable {
  private static final Logger LOG = LoggerFactory.getLogger(Watcher.class);
  private static final String DIGEST = Sql.query("digest");
  private static final Duration TICK = Duration.ofMillis(250);
  private static final Duration SECOND = Duration.ofSeconds(1);

  private static final Duration LONGEST_REST = Duration.ofSeconds(20);

  private final Line line;
  private final Reader reader;
  private final Publication publication;
  private final Installation.Status installation;
  private final boolean registered;
  private final MatchKeeper matches;
  private final Sequences sequences;
  private final Looks looks;
  private final Retakes retakes = new Retakes();
  private final Pace pollPace = new Pace(SECOND, 0, SECOND);
  private final Pace digestPace = new Pace(Duration.ZERO, 100, LONGEST_REST);
  private final Pace publishPace = new Pace(Duration.ZERO, 10, LONGEST_REST);
  private final Pace lookPace = new Pace(TICK, 5, LONGEST_REST);
  private volatile @Nullable Exception failure;
  private @Nullable Visibility lastSnapshot;
  private String lastDigest = "";
  private boolean started;
  private boolean digestDue;
  private boolean unsettled;

  Watcher(
      Line line,
      Reader reader,
      Installation.Status installation,
      boolean registered,
      Sequences sequences,
      Looks looks) {
    this.looks = looks;
    this.line = line;
    this.reader = reader;
    this.publication = new Publication(reader.settings());
    this.installation = installation;
    this.registered = registered;
    this.matches = new MatchKeeper(reader.settings());
    this.sequences = sequences;
  }

  /** Throws why the watcher has ended, if it has. */
  void check() throws SQLException {
    Exception ended = failure;
    if (ended instanceof SQLException e) {
      throw new SQLException(e.getMessage(), e.getSQLState(), e);
    } else if (ended != null) {
      throw new ConnectException(
          "Could not read the source's catalog: " + ended.getMessage(), ended);
    }
  }

  /** Before the thread starts, on the caller's. */
  Look first() throws SQLException {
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
      if (looks.isDue()) {
        lookPace.run(() -> look(connection));
      }
      if (registered) {
        matches.store(connection);
      }
    } catch (SQLException e) {
      if (!SqlStates.isTransient(e)
          || SqlStates.is(e, Catalog.REOPEN)
          || ServerLimits.of(e).isPresent()) {
        throw e;
      }
      LOG.debug("Will look at the catalog again", e);
      looks.want();
    }
  }

  private void poll(Connection connection) throws SQLException {
    Visibility snapshot = Visibility.of(connection);
    if (!snapshot.equals(lastSnapshot)) {
      lastSnapshot = snapshot;
      digestDue = true;
      sequences.stir();
    }
    if (digestDue) {
      digestPace.run(() -> compare(connection));
    }
    // The publication cannot wait for the stream: a table without an identity refuses updates.
    if (unsettled && !looks.isDue()) {
      publishPace.run(() -> publish(connection));
    }
    sequences.poll(connection);
  }

  private void compare(Connection connection) throws SQLException {
    if (takeDigest(connection)) {
      looks.want();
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

  private Look look(Connection connection) throws SQLException {
    long round = looks.begin();
    if (!Installation.status(connection, reader.settings()).equals(installation)) {
      throw new SQLException(
          "The event triggers were installed, disabled or removed", Catalog.REOPEN);
    }
    publish(connection);
    takeDigest(connection);
    Look look = Reader.consistently(connection, () -> take(connection));
    publication.refusals().forEach(look.causes()::addRefusal);
    sequences.follow(connection, look);
    looks.fromWatcher(look, Head.mark(connection), round);
    return look;
  }

  private Look take(Connection inSnapshot) throws SQLException {
    Look look = Look.take(inSnapshot, reader);
    // A start would begin anew each time, and so never run out of retakes.
    if (started && !(registered && installation.reports())) {
      retakes.check(look, inSnapshot);
    }
    return look;
  }
}
