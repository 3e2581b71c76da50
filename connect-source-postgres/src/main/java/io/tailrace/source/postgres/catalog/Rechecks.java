package io.tailrace.source.postgres.catalog;

import io.tailrace.core.source.api.Feed;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * With event triggers, checks the catalog whenever the stream announces a table, for what no event
 * reports: a change to the publication, or a rewrite that skipped the triggers. A look would find
 * both, but only after rows have passed that the target might refuse.
 */
final class Rechecks {
  private static final String RECHECK = Sql.query("recheck");
  private static final Pattern SPACE = Pattern.compile(" ");

  private final Line line;
  private final Known known;
  private final String publication;

  /** One reading of a table serves every transaction that it sees, so a backlog costs no more. */
  private final Map<String, Reading> readings = new HashMap<>();

  private long xid;

  /** See recheck.sql. */
  record Reading(String snapshot, Shape.Storage storage, String stamp, Standing standing) {}

  Rechecks(Line line, Known known, String publication) {
    this.line = line;
    this.known = known;
    this.publication = publication;
  }

  void begin(long transaction) {
    xid = transaction;
  }

  /** A Relation message follows every change to a table or to the publication. */
  void announced(String table, Feed feed) throws SQLException {
    Shape was = feed.fingerprint(table).map(Shape::parse).orElse(null);
    if (was == null) {
      return;
    }
    Reading now = readings.get(table);
    if (now == null || !Visibility.parse(now.snapshot()).seesRecent(xid)) {
      now = Sql.json(line.get(), Reading.class, RECHECK, table).stream().findAny().orElse(null);
    }
    if (now != null) {
      readings.put(table, now);
      drift(was, now).ifPresent(reason -> known.invalidate(feed, table, reason));
    }
  }

  /** The catalog may be ahead of the stream. But any change to the publication costs a copy. */
  private Optional<String> drift(Shape was, Reading now) {
    if (now.standing().entry(publication).filter(e -> !was.hasEntry(e.digest())).isPresent()) {
      return Optional.of("the publication has changed");
    }
    if (was.hasMoved(was.storedIn(now.storage()))
        && !was.stamp().equals(Shape.digest(now.stamp()))
        && SPACE.splitAsStream(now.stamp()).allMatch(this::isOlder)) {
      return Optional.of("a command that fired no event trigger may have rewritten its rows");
    }
    return Optional.empty();
  }

  /** The event of a younger transaction may be still to come. */
  private boolean isOlder(String other) {
    return (int) (Long.parseLong(other) - xid) < 0;
  }
}
