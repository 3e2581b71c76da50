package io.tailrace.source.cockroach;

import io.tailrace.core.model.Position;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.cockroach.catalog.Catalog;
import io.tailrace.source.cockroach.catalog.SourceTable;
import io.tailrace.source.cockroach.feed.Changefeed;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/** The tables of one feed: how the statement names them, and how its rows and errors do. */
final class Subscription {
  private final Server server;
  private final List<SourceTable> tables;
  private final Map<String, SourceTable> byTopic = new HashMap<>();

  Subscription(Server server, Collection<SourceTable> tables) {
    this.server = server;
    this.tables = List.copyOf(tables);
    for (SourceTable table : tables) {
      SourceTable twin = byTopic.put(unquoted(server.database() + '.' + table.label()), table);
      if (twin != null) {
        throw new ConnectException(
            "A changefeed cannot tell the tables %s and %s apart. Rename or exclude one of them."
                .formatted(twin.quotedName(), table.quotedName()));
      }
    }
  }

  Changefeed on(Connection connection, Position cursor, CockroachConfig config)
      throws SQLException {
    String database = Quote.name(server.database());
    List<String> names = tables.stream().map(table -> database + '.' + table.quotedName()).toList();
    return new Changefeed(config.reader().on(connection), names, cursor, config.resolvedInterval());
  }

  @Nullable SourceTable tableOf(String topic) {
    return byTopic.get(unquoted(topic));
  }

  /** The tables whose names an error mentions. It may mention none, or seem to by chance. */
  List<SourceTable> namedIn(SQLException error) {
    String message = SqlStates.message(error);
    return tables.stream()
        .filter(
            table ->
                Pattern.compile("(?<!\\w)" + Pattern.quote(table.name()) + "(?!\\w)")
                    .matcher(message)
                    .find())
        .toList();
  }

  /** Cause and remedy, if the feed's error is one that only an operator can mend. */
  Optional<String> refusal(SQLException error) {
    List<SourceTable> named = namedIn(error);
    List<String> names =
        (named.isEmpty() ? tables : named).stream().map(SourceTable::quotedName).toList();
    return switch (Failure.of(error)) {
      case RANGEFEEDS_OFF -> Optional.of(Server.RANGEFEEDS_OFF);
      case FORBIDDEN -> Optional.of(Catalog.missingPrivileges(server.user(), names));
      case COLUMN_FAMILIES ->
          Optional.of(
              "A table with several column families cannot be mirrored. Create %s anew with one family, or list it in tables.exclude. The server said: %s"
                  .formatted(String.join(" or ", names), SqlStates.message(error)));
      default -> Optional.empty();
    };
  }

  /** Whether the server quotes odd names in a topic is not documented, so quotes are ignored. */
  private static String unquoted(String topic) {
    return topic.replace("\"", "");
  }
}
