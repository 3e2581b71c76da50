package io.tailrace.sink.postgres.schema.ownership;

import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import java.sql.SQLException;
import java.util.Optional;

/** The tables that change events fill, which a log takes over only with the user's consent. */
public record EventTableClaims(DdlExecutor ddl, String log, boolean replaces) {

  /** A topic whose events go to the table at this place, if there is a table. */
  Optional<String> topic(Place place) throws SQLException {
    return ddl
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
    ddl.run(table, "DELETE " + claims(place));
  }

  private static String claims(Place place) {
    return "FROM tailrace.event_tables WHERE schema_name = %s AND name = %s"
        .formatted(Quote.literal(place.schema()), Quote.literal(place.name()));
  }
}
