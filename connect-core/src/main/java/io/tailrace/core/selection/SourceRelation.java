package io.tailrace.core.selection;

import java.util.List;
import java.util.Map;

/**
 * A table or view of the source, selected or not, as its catalog names it at one moment.
 *
 * @param ancestors the tables that it is a partition of, or inherits from
 * @param partition it goes by its ancestors' names too. Columns always do
 * @param columns every column's name, by an id above zero that a rename leaves alone
 * @param mirrorable whether {@code tables.include} can mean it
 */
public record SourceRelation(
    Name name,
    List<Name> ancestors,
    boolean partition,
    Map<Integer, String> columns,
    boolean mirrorable) {
  /** A relation's names, and the id that a rename leaves alone. */
  public record Name(String id, String schema, String table) {}

  /** A table that stands alone. */
  public static SourceRelation table(
      String id, String schema, String table, Map<Integer, String> columns) {
    return new SourceRelation(new Name(id, schema, table), List.of(), false, columns, true);
  }
}
