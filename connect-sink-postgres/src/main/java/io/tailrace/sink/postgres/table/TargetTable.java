package io.tailrace.sink.postgres.table;

import io.tailrace.postgres.Quote;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a source table's rows are written. Names are the target's, and not quoted.
 *
 * @param key the columns of the source's primary key; empty if it has none
 * @param searchPath the schemas in which the functions that its rows run look for names
 * @param root the partitioned table that its rows are routed through, if any
 */
public record TargetTable(
    String schema,
    String name,
    List<String> key,
    List<String> searchPath,
    @Nullable TargetTable root) {
  public TargetTable {
    key = List.copyOf(key);
    searchPath = List.copyOf(searchPath);
  }

  public TargetTable(String schema, String name, List<String> key, List<String> searchPath) {
    this(schema, name, key, searchPath, null);
  }

  /** A table whose rows run no function of the source's. */
  public TargetTable(String schema, String name, List<String> key) {
    this(schema, name, key, List.of());
  }

  /**
   * A value for {@code search_path}. With pg_catalog first, nothing in these schemas can stand in
   * for a built-in type, or for a function or an operator whose arguments match exactly.
   */
  public static String setting(List<String> schemas) {
    return "pg_catalog, " + (schemas.isEmpty() ? "" : Quote.names(schemas) + ", ") + "pg_temp";
  }

  /** The table that statements name to write or find one of its rows. */
  public TargetTable destination() {
    return root == null ? this : root;
  }

  public TargetTable through(String rootSchema, String rootName) {
    return new TargetTable(
        schema, name, key, searchPath, new TargetTable(rootSchema, rootName, key, searchPath));
  }
}
