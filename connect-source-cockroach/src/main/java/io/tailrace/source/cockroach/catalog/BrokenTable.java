package io.tailrace.source.cockroach.catalog;

/**
 * A selected table that cannot be mirrored.
 *
 * @param cause names the table, the cause and the remedy
 */
public record BrokenTable(String schema, String name, String cause) {
  public String label() {
    return schema + '.' + name;
  }
}
