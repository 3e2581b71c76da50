package io.tailrace.sink.postgres.schema.model;

import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.config.Naming;

/**
 * An object's name on the target. The schema is empty for what lives in its owner's, or in none.
 */
public record Place(String schema, String name) {
  /** A regular expression for one identifier, quoted or not. */
  public static final String WORD = "\"(?:[^\"]++|\"\")*+\"|[\\p{L}_][\\p{L}\\p{N}_$]*+";

  /** The schema of the sink's own tables, staging tables included. */
  public static final String SINK_SCHEMA = "tailrace";

  public String sql() {
    return schema.isEmpty() ? Quote.name(name) : Quote.name(schema, name);
  }

  /** What the target calls a name of the source's. */
  public Place mapped(Naming naming) {
    return new Place(naming.schema(schema), naming.name(name));
  }

  public String label() {
    return schema.isEmpty() ? name : schema + '.' + name;
  }

  /** Of a schema and a name as SQL spells them. */
  public static Place unquote(String schema, String name) {
    return new Place(unquote(schema), unquote(name));
  }

  /** A name as SQL spells it, without its quotes if it has any. */
  public static String unquote(String word) {
    return word.startsWith("\"")
        ? word.substring(1, word.length() - 1).replace("\"\"", "\"")
        : word;
  }
}
