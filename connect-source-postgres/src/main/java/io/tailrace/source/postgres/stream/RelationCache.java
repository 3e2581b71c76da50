package io.tailrace.source.postgres.stream;

import io.tailrace.core.source.api.Feed;
import io.tailrace.source.postgres.catalog.StreamRelation;
import io.tailrace.source.postgres.ddl.Route;
import io.tailrace.source.postgres.ddl.SchemaTracker;
import io.tailrace.source.postgres.encoding.ServerEncoding;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;

/** Remembers the stream's Relation messages, and where each relation's changes go. */
final class RelationCache {
  private final SchemaTracker tracker;
  private final ServerEncoding encoding;
  private final Map<Long, StreamRelation> relations = new HashMap<>();
  private final Map<Long, RoutedRelation> routed = new HashMap<>();
  private long version;

  RelationCache(SchemaTracker tracker, ServerEncoding encoding) {
    this.encoding = encoding;
    this.tracker = tracker;
  }

  void learn(StreamRelation relation) {
    relations.put(relation.oid(), relation);
    routed.remove(relation.oid());
  }

  /** Routes at a change, as only then is the relation's last message known to be current. */
  RoutedRelation of(long oid, Feed feed) throws SQLException {
    if (version != tracker.version()) {
      version = tracker.version();
      routed.clear();
    }
    RoutedRelation known = routed.get(oid);
    if (known == null) {
      StreamRelation relation = relations.get(oid);
      if (relation == null) {
        throw PgOutputDecoder.malformed(
            "it changes the table " + oid + ", which was not announced");
      }
      known = new RoutedRelation(relation, tracker.route(relation, feed), encoding);
      routed.put(oid, known);
    }
    if (known.route() instanceof Route.Refused refused) {
      feed.unreadable(refused.table(), refused.name(), refused.cause());
    }
    return known;
  }
}
