package io.tailrace.sink.postgres.schema;

import io.tailrace.postgres.Quote;
import java.sql.SQLException;
import java.util.Optional;

/** The tables that change events fill, which a log takes over only with the user's consent. */
final class EventClaims {
  private final Commands commands;
  private final String log;
  private final boolean replaces;

  EventClaims(Commands commands, String log, boolean replaces) {
    this.commands = commands;
    this.log = log;
    this.replaces = replaces;
  }

  /** A topic whose events go to the table at this place, if there is a table. */
  Optional<String> topic(Place place) throws SQLException {
    return commands
        .catalog()
        .rows("SELECT topic " + claims(place) + " AND relation = " + Probes.oid(place))
        .stream()
        .map(row -> row.get(0))
        .findFirst();
  }

  /** The place must be reserved. A task that still has events for it stops at the next one. */
  void takeOver(Node table, Place place) throws SQLException {
    Optional<String> topic = replaces ? Optional.empty() : topic(place);
    if (topic.isPresent()) {
      throw SchemaException.stop(
          "table " + place.label(),
          ("the target's table holds the rows of the topic %s, so it cannot take those of the log %s."
                  + " Keep them apart with schema.mapping. If the log has replaced that topic, set"
                  + " on.existing.rows=replace.")
              .formatted(topic.get(), log));
    }
    commands.run(table, "DELETE " + claims(place));
  }

  private static String claims(Place place) {
    return "FROM tailrace.event_tables WHERE schema_name = %s AND name = %s"
        .formatted(Quote.literal(place.schema()), Quote.literal(place.name()));
  }
}
