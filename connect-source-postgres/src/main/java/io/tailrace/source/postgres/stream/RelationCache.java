package io.tailrace.source.postgres.stream;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.RowLimit;
import io.tailrace.core.source.api.Feed;
import io.tailrace.source.postgres.catalog.StreamRelation;
import io.tailrace.source.postgres.ddl.Route;
import io.tailrace.source.postgres.ddl.SchemaTracker;
import io.tailrace.source.postgres.encoding.ServerEncoding;
import io.tailrace.source.postgres.encoding.StrayBytesException;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Remembers the stream's relations, and where the catalog says that each one's changes go. */
final class RelationCache {
  private final SchemaTracker tracker;
  private final ServerEncoding encoding;
  private final Map<Long, StreamRelation> relations = new HashMap<>();
  private final Map<Long, Bound> bound = new HashMap<>();
  private long version;

  /** A route, with its positions in the form that the hot path wants. */
  static final class Bound {
    final Route route;
    private final StreamRelation relation;
    private final ServerEncoding encoding;
    private final int[] positions;
    private final Consumer<Row> watch;

    private Bound(
        StreamRelation relation, Route route, ServerEncoding encoding, Consumer<Row> watch) {
      this.watch = watch;
      this.encoding = encoding;
      this.relation = relation;
      this.route = route;
      this.positions =
          route instanceof Route.Rows rows
              ? rows.positions().stream().mapToInt(Integer::intValue).toArray()
              : new int[0];
    }

    /**
     * The fields of a layout.
     *
     * @throws BrokenTableException if the log cannot hold them
     */
    Row row(Layout layout, Tuple tuple) {
      if (tuple.width() != relation.columns().size()) {
        throw PgOutputDecoder.malformed("a row does not have the columns of " + relation.name());
      }
      RowLimit.check(layout, tuple.length(positions));
      try {
        Row row = tuple.toRow(positions, encoding);
        watch.accept(row);
        return row;
      } catch (StrayBytesException e) {
        throw e.in(layout);
      }
    }

    /** The key's fields, and the others as not sent. Empty unless all of those can be read. */
    Optional<Row> key(Layout layout, Tuple tuple) {
      List<String> names = layout.names();
      Row.Builder row = new Row.Builder();
      try {
        for (int i = 0; i < positions.length; i++) {
          row.addField(
              layout.key().contains(names.get(i))
                  ? field(tuple, positions[i], layout)
                  : Row.UNSENT);
        }
      } catch (BrokenTableException | StrayBytesException e) {
        return Optional.empty();
      }
      return layout.key().isEmpty() ? Optional.empty() : Optional.of(row.build());
    }

    private String field(Tuple tuple, int position, Layout layout) {
      int[] column = {position};
      RowLimit.check(layout, tuple.length(column));
      return tuple.toRow(column, encoding).text();
    }
  }

  RelationCache(SchemaTracker tracker, ServerEncoding encoding) {
    this.encoding = encoding;
    this.tracker = tracker;
  }

  void learn(StreamRelation relation) {
    relations.put(relation.oid(), relation);
    bound.remove(relation.oid());
  }

  /**
   * Asked at a change, not at a description: only then is the last Relation message known to hold.
   */
  Bound of(long oid, Feed feed) throws SQLException {
    if (version != tracker.version()) {
      version = tracker.version();
      bound.clear();
    }
    Bound known = bound.get(oid);
    if (known == null) {
      StreamRelation relation = relations.get(oid);
      if (relation == null) {
        throw PgOutputDecoder.malformed(
            "it changes the table " + oid + ", which was not announced");
      }
      Route route = tracker.relation(relation, feed);
      known = new Bound(relation, route, encoding, tracker.watch(route, feed));
      bound.put(oid, known);
    }
    if (known.route instanceof Route.Refused refused) {
      feed.unreadable(refused.table(), refused.name(), refused.cause());
    }
    return known;
  }
}
