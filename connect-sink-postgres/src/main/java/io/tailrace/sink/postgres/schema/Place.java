package io.tailrace.sink.postgres.schema;

import io.tailrace.postgres.Quote;

/**
 * An object's name on the target. The schema is empty for what lives in its owner's, or in none.
 */
record Place(String schema, String name) {
  /** The schema of the sink's own tables, staging tables included. */
  static final String SINK_SCHEMA = "tailrace";

  String sql() {
    return schema.isEmpty() ? Quote.name(name) : Quote.name(schema, name);
  }

  String label() {
    return schema.isEmpty() ? name : schema + '.' + name;
  }
}
