package io.tailrace.source.postgres.catalog;

import com.fasterxml.jackson.annotation.JsonCreator;
import io.tailrace.postgres.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Which transactions a snapshot sees, by their 64-bit ids. */
public record XidSnapshot(long next, Set<Long> running) {
  private static final int MOST_WAITS = 100;

  /** Reads the text of a {@code pg_snapshot}. */
  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static XidSnapshot parse(String text) {
    List<Long> ids = Pattern.compile("[:,]").splitAsStream(text).map(Long::valueOf).toList();
    return new XidSnapshot(ids.get(1), Set.copyOf(ids.subList(2, ids.size())));
  }

  public static XidSnapshot of(Connection connection) throws SQLException {
    return parse(Queries.text(connection, "SELECT pg_current_snapshot()"));
  }

  /** A transaction can be in the stream an instant before other sessions see it. */
  public static XidSnapshot awaitCommit(Connection connection, long xid) throws SQLException {
    XidSnapshot snapshot = of(connection);
    for (int waits = 0; waits < MOST_WAITS && !snapshot.seesRecent(xid); waits++) {
      Queries.executeVerbatim(connection, "SELECT pg_sleep(0.002)");
      snapshot = of(connection);
    }
    return snapshot;
  }

  public boolean sees(long xid) {
    return xid < next && !running.contains(xid);
  }

  /** The transactions that another snapshot sees, and this one does not. */
  public Stream<Long> missedOf(XidSnapshot other) {
    return Stream.concat(running.stream(), LongStream.range(next, other.next).boxed())
        .filter(other::sees);
  }

  /** For the 32 bits that the stream gives of a recent transaction's id. */
  public boolean seesRecent(long lowBits) {
    return sees(next + (int) (lowBits - next));
  }

  /** Compares the text of a row's {@code xmin}, which has 32 bits, with a transaction's id. */
  public static boolean isOlder(String xmin, long xid) {
    return (int) (Long.parseLong(xmin) - xid) < 0;
  }
}
