package io.tailrace.source.postgres.describe;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.tailrace.core.model.Table;
import io.tailrace.source.postgres.catalog.PublicationStatus;
import io.tailrace.source.postgres.catalog.TableFingerprint;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * What is kept in memory of a table.
 *
 * @param table without its details
 * @param types the ids of the types that shape the text of its values, however indirectly
 * @param namesObjects its values may hold the names of described objects
 */
public record TableOutline(
    Table table, PublicationStatus status, Set<String> types, boolean namesObjects) {

  public TableOutline {
    table = table.withDetails(JsonNodeFactory.instance.objectNode());
  }

  /**
   * Whether a column changes between an integer and a type such as {@code regclass}. That rewrites
   * nothing, but the target's oids differ.
   */
  public boolean hasOidsReinterpretedIn(TableOutline after) {
    Map<Integer, String> before = new HashMap<>();
    table.columns().forEach(column -> before.put(column.id(), column.type()));
    for (Table.Column column : after.table.columns()) {
      String was = before.getOrDefault(column.id(), column.type());
      if (!was.equals(column.type())
          && (was.startsWith("reg")
              || column.type().startsWith("reg")
              || namesObjects != after.namesObjects)) {
        return true;
      }
    }
    return false;
  }

  public TableFingerprint fingerprint() {
    return TableFingerprint.of(table);
  }
}
