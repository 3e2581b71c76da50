package io.tailrace.source.cockroach.catalog;

import io.tailrace.core.model.Position;
import java.util.Map;
import java.util.Set;

/**
 * A catalog snapshot: the selected tables at one time. All keys are table ids.
 *
 * @param database the id of the database that had the connection's name
 * @param broken the selected tables that cannot be mirrored, and so are not among {@code tables}
 * @param existing every table of the database, selected or not
 */
public record CockroachCatalog(
    Position time,
    String database,
    Map<String, CockroachTable> tables,
    Map<String, BrokenTable> broken,
    Set<String> existing) {
  /** Whether the table is there, and under the same name. */
  public boolean stillHas(CockroachTable table) {
    CockroachTable now = tables.get(table.id());
    return now != null && now.hasNameOf(table);
  }

  /** Whether the table has been truncated or rewritten since this earlier state of it. */
  public boolean hasRewritten(CockroachTable table) {
    CockroachTable now = tables.get(table.id());
    return now != null && !now.indexOid().equals(table.indexOid());
  }
}
