package io.tailrace.source.cockroach;

import io.tailrace.source.cockroach.catalog.BrokenTable;
import io.tailrace.source.cockroach.catalog.Catalog;
import io.tailrace.source.cockroach.catalog.SourceTable;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.connect.errors.ConnectException;

/**
 * The tables that the server has refused to a feed or a query, for a cause that the catalog does
 * not show. They stay out of the feed for the run. Safe for several threads.
 */
final class ReadFaults {
  private final String user;
  private final CockroachConfig config;
  private final Map<String, String> causes = new ConcurrentHashMap<>();

  ReadFaults(String user, CockroachConfig config) {
    this.user = user;
    this.config = config;
  }

  /** Returns the cause as the operator is to read it. */
  String add(SourceTable table, String causeAndRemedy) {
    if (config.stopsAtBrokenTable()) {
      throw new ConnectException(causeAndRemedy);
    }
    String cause =
        causeAndRemedy.replaceFirst("\\.$", "") + "; then run `tailrace resync` for the table.";
    causes.put(table.id(), cause);
    return cause;
  }

  /** Throws the failure of a query unless it is the table's alone. */
  String add(SourceTable table, SQLException failure) throws SQLException {
    if (Failure.of(failure) != Failure.FORBIDDEN) {
      throw failure;
    }
    return add(table, Catalog.missingPrivileges(user, List.of(table.quotedName())));
  }

  /** The catalog, with these tables among its refusals. */
  Catalog applyTo(Catalog catalog) {
    Map<String, BrokenTable> refusals = new LinkedHashMap<>(catalog.refusals());
    causes.forEach(
        (id, cause) -> {
          SourceTable table = catalog.tables().get(id);
          if (table != null) {
            refusals.put(id, new BrokenTable(table.schema(), table.name(), cause));
          }
        });
    return catalog.refusing(refusals);
  }
}
