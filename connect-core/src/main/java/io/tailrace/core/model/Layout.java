package io.tailrace.core.model;

import java.util.List;

/**
 * The columns that rows had, by the names they had, when they were written. Sources reuse one
 * instance for as long as it holds.
 *
 * @param table the table's id
 * @param key the fields that identify a row; empty if none do
 * @param fullIdentity updates and deletes carry the whole old row. Then {@code key} is only the
 *     source's best knowledge: the table's description is the authority
 */
public record Layout(
    String table,
    String schema,
    String name,
    List<Field> fields,
    List<String> key,
    boolean fullIdentity) {

  /** A column's name and its PostgreSQL type, as {@code format_type} spells it. */
  public record Field(String name, String type) {}

  public Layout {
    fields = List.copyOf(fields);
    key = List.copyOf(key);
  }

  public List<String> names() {
    return fields.stream().map(Field::name).toList();
  }

  /** The name for messages; not quoted, so not for statements. */
  public String label() {
    return schema + '.' + name;
  }
}
