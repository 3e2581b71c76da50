package io.tailrace.source.cockroach;

import io.tailrace.core.runtime.Pool;
import io.tailrace.source.cockroach.catalog.Catalog;
import io.tailrace.source.cockroach.catalog.CatalogReader;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.errors.ConnectException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Looks at the catalog for the stream, and stops it for a table that cannot be mirrored. */
final class CatalogWatch {
  private static final Logger LOG = LoggerFactory.getLogger(CatalogWatch.class);

  /** Migrations create a table first, and give it its key or its grants a moment later. */
  private static final Duration GRACE = Duration.ofMinutes(1);

  private final Pool<Connection> connections;
  private final CatalogReader reader;
  private final Map<String, Long> refusedSinceNanos = new HashMap<>();

  CatalogWatch(Pool<Connection> connections, CatalogReader reader) {
    this.connections = connections;
    this.reader = reader;
  }

  /** The first look, at which every selected table has to be fit. */
  Catalog first() throws SQLException {
    Catalog catalog = connections.use(reader::now);
    if (!catalog.refusals().isEmpty()) {
      throw new ConnectException(String.join("\n", catalog.refusals().values()));
    }
    return catalog;
  }

  /** A later look. A table that is not {@code known} gets some time to become fit. */
  Catalog next(Set<String> known) throws SQLException {
    Catalog catalog = connections.use(reader::now);
    long now = catalog.time().major();
    refusedSinceNanos.keySet().retainAll(catalog.refusals().keySet());
    catalog
        .refusals()
        .forEach(
            (table, refusal) -> {
              Long since = refusedSinceNanos.putIfAbsent(table, now);
              if (known.contains(table) || (since != null && now - since > GRACE.toNanos())) {
                throw new ConnectException(refusal);
              }
              if (since == null) {
                LOG.warn(
                    "The task stops in {} s unless this is mended. {}", GRACE.toSeconds(), refusal);
              }
            });
    return catalog;
  }
}
