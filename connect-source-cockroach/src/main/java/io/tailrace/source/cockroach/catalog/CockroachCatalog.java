package io.tailrace.source.cockroach.catalog;

import io.tailrace.core.model.Position;
import io.tailrace.postgres.Quote;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The selected tables at one time. All keys are table ids.
 *
 * @param database the id of the database that had the connection's name
 * @param refusals the selected tables that cannot be mirrored, and so are not among {@code tables}
 * @param existing every table of the database, selected or not
 */
public record CockroachCatalog(
    Position time,
    String database,
    Map<String, CockroachTable> tables,
    Map<String, BrokenTable> broken,
    Set<String> existing) {

  /** With these refusals in place of its own. */
  public CockroachCatalog withBroken(Map<String, BrokenTable> refused) {
    Map<String, CockroachTable> rest = new LinkedHashMap<>(tables);
    refused.keySet().forEach(rest::remove);
    return new CockroachCatalog(time, database, rest, refused, existing);
  }

  /** Whether the table is there, and under the same name. */
  public boolean stillHas(CockroachTable table) {
    CockroachTable now = tables.get(table.id());
    return now != null && now.hasNameOf(table);
  }

  /** Whether the table has had a truncation or a rewrite since it was so. */
  public boolean hasRewritten(CockroachTable table) {
    CockroachTable now = tables.get(table.id());
    return now != null && !now.indexOid().equals(table.indexOid());
  }

  /** The message for a user who may not read or follow these tables, given by quoted name. */
  public static String missingPrivileges(String user, List<String> tables) {
    String names = String.join(", ", tables);
    return "User %s needs SELECT and CHANGEFEED on %s. Have an admin run: GRANT SELECT, CHANGEFEED ON TABLE %s TO %s"
        .formatted(user, names, names, Quote.name(user));
  }
}
