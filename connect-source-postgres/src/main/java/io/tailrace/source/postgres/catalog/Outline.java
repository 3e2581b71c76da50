package io.tailrace.source.postgres.catalog;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.tailrace.core.model.Table;
import java.util.Set;

/**
 * What is kept in memory of a table.
 *
 * @param table without its details
 * @param types the ids of the types that shape the text of its values, however indirectly
 * @param namesObjects its values may hold the names of described objects: see {@link Namings}
 */
record Outline(Table table, Standing standing, Set<String> types, boolean namesObjects) {

  Outline {
    table = table.withDetails(JsonNodeFactory.instance.objectNode());
  }

  Shape shape() {
    return Shape.of(table);
  }
}
