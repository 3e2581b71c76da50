package io.tailrace.sink.postgres.schema.model;

/** The ids that the sink gives its own items. They are stored. No id of a source's has a space. */
public final class ItemIds {
  private static final String STAGING = "copy of ";

  private ItemIds() {}

  /** The id of the staging table that a table's snapshot is loaded into. */
  public static String staging(String table) {
    return STAGING + table;
  }

  /** The id of the table that a staging table is for. */
  public static String stagedTable(String staging) {
    return staging.substring(STAGING.length());
  }

  /** The id of the item that makes a table a partition or a child of another. */
  public static String link(String table, String parent) {
    return table + " under " + parent;
  }

  /** The id of the item that makes a column own a sequence. */
  public static String ownership(String sequence) {
    return sequence + " ownership";
  }

  public static String multirange(String range) {
    return range + " multirange";
  }
}
