package io.tailrace.testing.cockroach.standin;

import org.jspecify.annotations.Nullable;

/**
 * A column of one version of a table.
 *
 * @param type as {@code crdb_sql_type} spells it
 * @param fallback the default, or what a virtual column's constant expression gives
 */
record Column(
    int id, String name, String type, Kind kind, boolean nullable, @Nullable String fallback) {

  enum Kind {
    PLAIN,
    VIRTUAL,
    ROWID,
    SHARD,
    REGION
  }

  boolean hidden() {
    return kind != Kind.PLAIN && kind != Kind.VIRTUAL;
  }

  /** The type without modifiers. */
  String family() {
    return type.replaceAll("[(\\[ ].*", "");
  }

  Column named(String newName) {
    return new Column(id, newName, type, kind, nullable, fallback);
  }

  Column typed(String newType) {
    return new Column(id, name, newType, kind, nullable, fallback);
  }

  Column defaulting(@Nullable String value) {
    return new Column(id, name, type, kind, nullable, value);
  }
}
