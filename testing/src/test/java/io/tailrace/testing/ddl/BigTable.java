package io.tailrace.testing.ddl;

/** A table of 24 MB: more than a source reads ahead while nobody takes its frames. */
final class BigTable {
  private BigTable() {}

  static String create(String name) {
    return """
        CREATE TABLE %1$s (id int PRIMARY KEY, n int, filler text, spare int);
        INSERT INTO %1$s SELECT i, i, repeat('x', 1900), i FROM generate_series(1, 12000) i"""
        .formatted(name);
  }
}
