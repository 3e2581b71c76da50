package io.tailrace.source.cockroach.schema;

import io.tailrace.source.cockroach.catalog.BrokenTable;
import io.tailrace.source.cockroach.catalog.CockroachCatalog;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import io.tailrace.source.cockroach.config.CockroachSettings;
import io.tailrace.source.cockroach.jdbc.ErrorKind;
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
public final class ReadFaults {
  private final String user;
  private final CockroachSettings settings;
  private final Map<String, String> causes = new ConcurrentHashMap<>();

  ReadFaults(String user, CockroachSettings settings) {
    this.user = user;
    this.settings = settings;
  }

  /** Returns the cause as the operator is to read it. */
  public String add(CockroachTable table, String causeAndRemedy) {
    if (settings.stopsAtBrokenTable()) {
      throw new ConnectException(causeAndRemedy);
    }
    String cause =
        causeAndRemedy.replaceFirst("\\.$", "") + "; then run `tailrace resync` for the table.";
    causes.put(table.id(), cause);
    return cause;
  }

  /** Throws the failure of a query unless it is the table's alone. */
  public String add(CockroachTable table, SQLException failure) throws SQLException {
    if (ErrorKind.of(failure) != ErrorKind.FORBIDDEN) {
      throw failure;
    }
    return add(table, CockroachCatalog.missingPrivileges(user, List.of(table.quotedName())));
  }

  /** The catalog, with these tables among its refusals. */
  CockroachCatalog applyTo(CockroachCatalog catalog) {
    Map<String, BrokenTable> refusals = new LinkedHashMap<>(catalog.broken());
    causes.forEach(
        (id, cause) -> {
          CockroachTable table = catalog.tables().get(id);
          if (table != null) {
            refusals.put(id, new BrokenTable(table.schema(), table.name(), cause));
          }
        });
    return catalog.withBroken(refusals);
  }
}
