package io.tailrace.source.cockroach.feed;

import io.tailrace.core.model.Position;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.Sessions;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.cockroach.catalog.CockroachServer;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import io.tailrace.source.cockroach.config.CockroachSettings;
import io.tailrace.source.cockroach.jdbc.ErrorKind;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The tables of one changefeed: how its statement names them, and how its rows and errors do. */
public final class Subscription {
  /** A server refuses a changefeed at once, but may take long to send its first message. */
  private static final Duration TRIAL = Duration.ofSeconds(3);

  private final CockroachServer server;
  private final CockroachSettings settings;
  private final List<CockroachTable> tables;
  private final Map<String, CockroachTable> byTopic = new HashMap<>();

  public Subscription(
      CockroachServer server, CockroachSettings settings, Collection<CockroachTable> tables) {
    this.server = server;
    this.settings = settings;
    this.tables = List.copyOf(tables);
    tables.forEach(
        table -> byTopic.put(unquoted(server.database()) + '.' + table.feedName(), table));
  }

  public Changefeed on(Connection connection, Position cursor) throws SQLException {
    String database = Quote.name(server.database());
    List<String> names = tables.stream().map(table -> database + '.' + table.quotedName()).toList();
    FeedReader reader = FeedReader.of(settings.reader(), connection);
    return new Changefeed(reader, names, cursor, settings.resolvedInterval());
  }

  /** The error with which the server refuses to start this changefeed, if it does. */
  public Optional<SQLException> trial(Position cursor) throws SQLException {
    Connection connection = server.connections().open();
    try {
      Sessions.tolerateSilence(connection, TRIAL);
      on(connection, cursor).next();
      return Optional.empty();
    } catch (SQLException e) {
      // The end of the trial shows as a transient error too.
      return ErrorKind.of(e) == ErrorKind.TRANSIENT ? Optional.empty() : Optional.of(e);
    } finally {
      server.connections().end(connection);
    }
  }

  /**
   * The tables on which the server starts no changefeed, each with cause and remedy. Its error need
   * not name them, so they are found by halving.
   */
  public Map<CockroachTable, String> refused(Position cursor) throws SQLException {
    Map<CockroachTable, String> refused = new LinkedHashMap<>();
    Optional<String> cause =
        trial(cursor).filter(error -> ErrorKind.of(error).refusesTable()).flatMap(this::refusal);
    if (cause.isPresent() && tables.size() == 1) {
      refused.put(tables.get(0), cause.get());
    } else if (cause.isPresent()) {
      int middle = tables.size() / 2;
      for (List<CockroachTable> half :
          List.of(tables.subList(0, middle), tables.subList(middle, tables.size()))) {
        refused.putAll(new Subscription(server, settings, half).refused(cursor));
      }
    }
    return refused;
  }

  public @Nullable CockroachTable tableOf(String topic) {
    return byTopic.get(unquoted(topic));
  }

  /** The tables whose names an error mentions. It may mention none, or seem to by chance. */
  public List<CockroachTable> namedIn(SQLException error) {
    String message = SqlStates.message(error);
    return tables.stream()
        .filter(
            table -> message.matches("(?s).*(?<!\\w)" + Pattern.quote(table.name()) + "(?!\\w).*"))
        .toList();
  }

  /** Cause and remedy, if the feed's error is one that only an operator can mend. */
  public Optional<String> refusal(SQLException error) {
    List<CockroachTable> named = namedIn(error);
    List<String> names =
        (named.isEmpty() ? tables : named).stream().map(CockroachTable::quotedName).toList();
    return switch (ErrorKind.of(error)) {
      case RANGEFEEDS_OFF -> Optional.of(CockroachServer.RANGEFEEDS_OFF);
      case FORBIDDEN -> Optional.of(server.missingPrivileges(names));
      case COLUMN_FAMILIES ->
          Optional.of(
              "A table with several column families cannot be mirrored (%s). Create %s anew with one family, or list it in tables.exclude."
                  .formatted(SqlStates.message(error), String.join(" or ", names)));
      default -> Optional.empty();
    };
  }

  /** See {@link CockroachTable#feedName}. */
  private static String unquoted(String topic) {
    return topic.replace("\"", "");
  }
}
