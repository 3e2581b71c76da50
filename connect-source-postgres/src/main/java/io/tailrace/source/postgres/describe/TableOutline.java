package io.tailrace.source.postgres.describe;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.tailrace.core.model.Table;
import io.tailrace.source.postgres.catalog.PublicationStatus;
import io.tailrace.source.postgres.catalog.TableFingerprint;
import io.tailrace.source.postgres.ddl.cache.ObjectNameGuard;
import java.util.Set;

/**
 * What is kept in memory of a table.
 *
 * @param table without its details
 * @param types the ids of the types that shape the text of its values, however indirectly
 * @param namesObjects its values may hold the names of described objects: see {@link
 *     ObjectNameGuard}
 */
public record TableOutline(
    Table table, PublicationStatus status, Set<String> types, boolean namesObjects) {

  public TableOutline {
    table = table.withDetails(JsonNodeFactory.instance.objectNode());
  }

  public TableFingerprint fingerprint() {
    return TableFingerprint.of(table);
  }
}
