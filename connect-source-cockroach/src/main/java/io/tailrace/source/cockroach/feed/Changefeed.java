package io.tailrace.source.cockroach.feed;

import io.tailrace.core.model.Position;
import io.tailrace.postgres.SqlStates;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;

/** One sinkless changefeed, started in the newest form that the server takes. */
public final class Changefeed {
  private static final String JSON_NULL_OPTION = "encode_json_value_null_as_object";

  /** Without it, a session or a table's TTL can keep its writes from the feed. */
  private static final String ALL_WRITES_OPTION = "ignore_disable_changefeed_replication";

  private final FeedReader reader;
  private final String targetsAndOptions;

  /** The options that older servers refuse, less those that this one did. */
  private final List<String> newerOptions =
      new CopyOnWriteArrayList<>(List.of(ALL_WRITES_OPTION, JSON_NULL_OPTION));

  private boolean oldSyntax;
  private boolean accepted;

  /**
   * Sends nothing until the first {@link #next}.
   *
   * @param tables quoted, with database and schema, as they were named at the cursor
   * @param cursor the feed has the changes after it
   */
  Changefeed(FeedReader reader, List<String> tables, Position cursor, Duration resolvedInterval) {
    this.reader = reader;
    String interval = "'" + resolvedInterval.toMillis() + "ms'";
    targetsAndOptions =
        tables.stream().map(table -> "TABLE " + table).collect(Collectors.joining(", "))
            + (" WITH updated, diff, full_table_name, resolved = " + interval)
            + (", min_checkpoint_frequency = " + interval + ", cursor = '" + cursor + "'");
  }

  /** Waits for the next message. */
  FeedMessage next() throws SQLException {
    return FeedMessage.parse(accepted ? reader.next() : first());
  }

  /** Whether a JSONB column's null differs from SQL NULL. Known after the first message. */
  public boolean marksJsonNull() {
    return newerOptions.contains(JSON_NULL_OPTION);
  }

  private FeedReader.RawRow first() throws SQLException {
    while (true) {
      try {
        reader.start(
            (oldSyntax ? "EXPERIMENTAL" : "CREATE")
                + (" CHANGEFEED FOR " + targetsAndOptions)
                + newerOptions.stream().map(option -> ", " + option).collect(Collectors.joining()));
        FeedReader.RawRow row = reader.next();
        accepted = true;
        return row;
      } catch (SQLException e) {
        // A syntax error quotes the statement, and so the options too: it is checked first.
        if (!oldSyntax && SqlStates.is(e, "42601", "0A000")) {
          oldSyntax = true;
        } else if (!newerOptions.removeIf(String.valueOf(e.getMessage())::contains)) {
          throw e;
        }
      }
    }
  }

  static SQLException ended() {
    return new SQLException("The server ended the changefeed without giving a reason", "08006");
  }
}
