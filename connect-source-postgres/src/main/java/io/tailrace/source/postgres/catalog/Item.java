package io.tailrace.source.postgres.catalog;

import io.tailrace.core.config.NameList;
import io.tailrace.postgres.Quote;
import io.tailrace.source.postgres.encoding.StrayBytes;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An object in the source, by name only. See inventory.sql. */
record Item(String id, String schema, String name, Sort sort, @Nullable Rights table) {
  private static final String INVENTORY = Sql.query("inventory");
  private static final int MOST_NAMED = 10;

  enum Sort {
    TABLE,
    PARTITIONED,
    FOREIGN,
    MATERIALIZED,
    /** A sequence that belongs to a column. */
    OWNED,
    OTHER
  }

  /**
   * What the connector's role may do with a table.
   *
   * @param guarded a policy would hide rows from it
   * @param key the columns of its replica identity, if that is an index
   */
  record Rights(
      Standing standing,
      String owner,
      boolean owned,
      boolean readable,
      boolean guarded,
      List<String> columns,
      List<String> key) {}

  static List<Item> all(Connection connection) throws SQLException {
    return Sql.json(connection, Item.class, INVENTORY, (Object) null);
  }

  static List<Item> relations(Connection connection, List<String> ids) throws SQLException {
    return Sql.json(connection, Item.class, INVENTORY, ids);
  }

  /** The first few names, for a message. */
  static String names(List<Item> items) {
    return NameList.some(items.stream().map(Item::label).toList(), MOST_NAMED);
  }

  boolean isTable() {
    return sort == Sort.TABLE;
  }

  /** Of a table or a foreign table. */
  Rights rights() {
    return Objects.requireNonNull(table);
  }

  Standing standing() {
    return rights().standing();
  }

  /** Whether it is described for its own sake, and not because something uses it. */
  boolean isRoot(CatalogSettings settings) {
    return switch (sort) {
      case TABLE -> standing().isCarried(settings);
      case FOREIGN, OWNED -> false;
      case PARTITIONED, MATERIALIZED, OTHER -> settings.selection().hasTable(id, schema, name);
    };
  }

  String quoted() {
    return Quote.name(schema, name);
  }

  String label() {
    return StrayBytes.show(schema + '.' + name);
  }
}
