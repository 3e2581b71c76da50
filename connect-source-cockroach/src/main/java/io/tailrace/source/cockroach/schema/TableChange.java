package io.tailrace.source.cockroach.schema;

import io.tailrace.core.model.Position;
import io.tailrace.core.runtime.Pool;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import io.tailrace.source.cockroach.catalog.CockroachTable.Column;
import io.tailrace.source.cockroach.row.RowDecoder;
import io.tailrace.source.cockroach.row.TableReader;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/**
 * What became of a table during one window. A changefeed says nothing of schema changes, and may or
 * may not send the rows that they rewrite, so nothing here relies on those rows.
 */
record TableChange(CockroachTable before, CockroachTable after) {

  /** Why the target's rows can no longer be trusted, if that is so. */
  Optional<String> reasonToSnapshot(Pool<Connection> connections, Position time)
      throws SQLException {
    if (!after.hasNameOf(before)) {
      return Optional.of("it was renamed from " + before.label());
    }
    if (!after.indexIds().equals(before.indexIds())) {
      return Optional.of("its primary key changed");
    }
    // Dropping a column does this too, but cannot be told from a rewrite in the same migration.
    if (!after.indexOid().equals(before.indexOid())) {
      return Optional.of("CockroachDB rewrote its rows");
    }
    for (Column column : after.columns()) {
      Optional<Column> earlier = earlier(column);
      if (earlier.isPresent() && !column.type().keepsValuesOf(earlier.get().type())) {
        return Optional.of("the type of its column " + column.name() + " changed");
      }
      // The catalog cannot tell: a default may have been dropped after it filled the column.
      if (earlier.isEmpty()
          && new TableReader(connections, new RowDecoder(after), time).hasValues(column)) {
        return Optional.of("its new column " + column.name() + " has values");
      }
    }
    return Optional.empty();
  }

  /** Whether a key in the feed means the same row before and after. */
  boolean keptKey() {
    return after.hasNameOf(before) && after.indexIds().equals(before.indexIds());
  }

  /** Whether every name stood for the same column throughout, so that no row can be misread. */
  boolean keptNames() {
    return after.columns().stream()
        .allMatch(
            column -> earlier(column).filter(c -> c.name().equals(column.name())).isPresent());
  }

  private Optional<Column> earlier(Column column) {
    return before.columns().stream().filter(each -> each.id() == column.id()).findFirst();
  }
}
