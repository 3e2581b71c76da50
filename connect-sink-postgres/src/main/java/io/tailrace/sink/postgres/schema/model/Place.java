package io.tailrace.sink.postgres.schema.model;

import io.tailrace.postgres.Quote;

/**
 * An object's name on the target. The schema is empty for what lives in its owner's, or in none.
 */
public record Place(String schema, String name) {
  /** The schema of the sink's own tables, staging tables included. */
  public static final String SINK_SCHEMA = "tailrace";

  public String sql() {
    return schema.isEmpty() ? Quote.name(name) : Quote.name(schema, name);
  }

  public String label() {
    return schema.isEmpty() ? name : schema + '.' + name;
  }
}
