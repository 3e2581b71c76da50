package io.tailrace.core.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A table that holds rows.
 *
 * @param columns the selected columns, in order
 * @param key the names of the primary key's columns; empty if there is none
 * @param fingerprint what the offset remembers of a streaming table, in its source's own terms:
 *     short, and free of white space. See {@link Fingerprint}
 * @param family tables of one family end their snapshots together, because they can only change
 *     shape together (the partitions of one root). A table that stands alone has its own id here
 * @param details whatever else the source has to tell the sink
 */
public record Table(
    String id,
    String schema,
    String name,
    List<Column> columns,
    List<String> key,
    String fingerprint,
    String family,
    JsonNode details)
    implements Description {

  /**
   * A column of a table.
   *
   * @param id unchanged by a rename, and never used for another column of the table
   * @param type a PostgreSQL type, as {@code format_type} spells it
   * @param defaultValue the text of a constant default, which rows older than the column have too
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  public record Column(
      int id, String name, String type, boolean notNull, @Nullable String defaultValue) {
    public Column(int id, String name, String type, boolean notNull) {
      this(id, name, type, notNull, null);
    }
  }

  public Table {
    columns = List.copyOf(columns);
    key = List.copyOf(key);
  }

  /** A table that stands alone, and is no more than columns of built-in types and a key. */
  public static Table plain(
      String id,
      String schema,
      String name,
      List<Column> columns,
      List<String> key,
      String fingerprint) {
    return new Table(
        id, schema, name, columns, key, fingerprint, id, JsonNodeFactory.instance.objectNode());
  }

  public Table withDetails(JsonNode other) {
    return new Table(id, schema, name, columns, key, fingerprint, family, other);
  }

  /** The layout of rows that have every column, and are found by the primary key. */
  public Layout layout() {
    List<Layout.Field> fields =
        columns.stream().map(column -> new Layout.Field(column.name(), column.type())).toList();
    return new Layout(id, schema, name, fields, key, key.isEmpty());
  }

  /** The name for messages; not quoted, so not for statements. */
  public String label() {
    return schema + '.' + name;
  }
}
