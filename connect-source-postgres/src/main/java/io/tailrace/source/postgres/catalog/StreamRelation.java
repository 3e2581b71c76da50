package io.tailrace.source.postgres.catalog;

import java.util.List;

/**
 * What a Relation message of pgoutput says.
 *
 * @param identity as in {@code pg_class.relreplident}
 */
public record StreamRelation(
    long oid, String schema, String name, char identity, List<Column> columns) {

  /** A column of the table's tuples, with the oid of its type. */
  public record Column(String name, long type, int modifier, boolean key) {}

  public String id() {
    return Long.toString(oid);
  }
}
