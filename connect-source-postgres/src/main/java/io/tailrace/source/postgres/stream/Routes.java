package io.tailrace.source.postgres.stream;

import io.tailrace.core.model.Row;
import io.tailrace.core.model.RowLimit;
import io.tailrace.core.source.Feed;
import io.tailrace.source.postgres.catalog.Catalog;
import io.tailrace.source.postgres.catalog.Relation;
import io.tailrace.source.postgres.catalog.Route;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;

/** Remembers the stream's relations, and where the catalog says that each one's changes go. */
final class Routes {
  private final Catalog catalog;
  private final Map<Long, Relation> relations = new HashMap<>();
  private final Map<Long, Bound> bound = new HashMap<>();
  private long version;

  /** A route, with its positions in the form that the hot path wants. */
  static final class Bound {
    final Route route;
    private final Relation relation;
    private final int[] positions;

    private Bound(Relation relation, Route route) {
      this.relation = relation;
      this.route = route;
      this.positions =
          route instanceof Route.Rows rows
              ? rows.positions().stream().mapToInt(Integer::intValue).toArray()
              : new int[0];
    }

    Row row(Tuple tuple) {
      if (tuple.width() != relation.columns().size()) {
        throw PgOutput.malformed("a row does not have the columns of " + relation.name());
      }
      if (route instanceof Route.Rows rows) {
        RowLimit.check(rows.layout(), tuple.length(positions));
      }
      return tuple.toRow(positions);
    }
  }

  Routes(Catalog catalog) {
    this.catalog = catalog;
  }

  void learn(Relation relation) {
    relations.put(relation.oid(), relation);
    bound.remove(relation.oid());
  }

  /**
   * Asked at a change, not at a description: only then is the last Relation message known to hold.
   */
  Bound of(long oid, Feed feed) throws SQLException {
    if (version != catalog.version()) {
      version = catalog.version();
      bound.clear();
    }
    Bound known = bound.get(oid);
    if (known == null) {
      Relation relation = relations.get(oid);
      if (relation == null) {
        throw PgOutput.malformed("it changes the table " + oid + ", which was not announced");
      }
      known = new Bound(relation, catalog.relation(relation, feed));
      bound.put(oid, known);
    }
    return known;
  }
}
