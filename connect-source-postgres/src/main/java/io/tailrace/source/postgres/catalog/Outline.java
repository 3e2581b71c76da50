package io.tailrace.source.postgres.catalog;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.tailrace.core.model.Table;
import java.util.Set;

/**
 * What is kept in memory of a table.
 *
 * @param table without its details
 * @param types the ids of the types that shape the text of its values, however indirectly
 * @param hasMissing it has a value that VACUUM FULL would move from the catalog into the rows
 */
record Outline(Table table, Standing standing, Set<String> types, boolean hasMissing) {

  Outline {
    table =
        new Table(
            table.id(),
            table.schema(),
            table.name(),
            table.columns(),
            table.key(),
            table.fingerprint(),
            table.family(),
            JsonNodeFactory.instance.objectNode());
  }

  Shape shape() {
    return Shape.of(table);
  }
}
