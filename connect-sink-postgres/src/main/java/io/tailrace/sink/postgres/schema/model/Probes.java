package io.tailrace.sink.postgres.schema.model;

import static io.tailrace.sink.postgres.schema.model.Template.SELF;
import static io.tailrace.sink.postgres.schema.model.Template.bareLiteral;
import static io.tailrace.sink.postgres.schema.model.Template.memberLiteral;
import static io.tailrace.sink.postgres.schema.model.Template.nameLiteral;

import io.tailrace.postgres.Quote;

/** Templates of the queries that return a row if the target already has an object by its name. */
public final class Probes {
  public static final String COLLATION =
      "SELECT WHERE to_regcollation(" + nameLiteral(SELF) + ") IS NOT NULL";

  /** An array does not count: the server made its name up, and moves it out of the way. */
  public static final String TYPE =
      "SELECT FROM pg_type t WHERE oid = to_regtype(%s) AND NOT EXISTS (SELECT FROM pg_type WHERE oid = t.typelem AND typarray = t.oid)"
          .formatted(nameLiteral(SELF));

  /** Has a row if another session may keep deleted rows from being removed. */
  public static final String OTHER_TRANSACTIONS =
      """
      SELECT FROM pg_stat_activity WHERE pid <> pg_backend_pid()
        AND (backend_xid IS NOT NULL OR backend_xmin IS NOT NULL AND datname = current_database())""";

  /** Has a row if partitions have made constraints of an index, and no foreign key needs it. */
  public static final String ONLY_PARTITIONS_CONSTRAINTS =
      """
      SELECT FROM pg_partition_tree(%s) JOIN pg_constraint ON conindid = relid
      HAVING bool_and(level > 0 AND contype <> 'f')"""
          .formatted(oid(SELF));

  /** Returns the names of the foreign keys that need an index. */
  public static final String FOREIGN_KEYS_ON_INDEX =
      """
      SELECT conname FROM pg_depend JOIN pg_constraint k ON k.tableoid = classid AND k.oid = objid
      WHERE refclassid = 'pg_class'::regclass AND refobjid = %s AND contype = 'f'"""
          .formatted(oid(SELF));

  /** Has a row if an index is part of one on a partitioned table. */
  public static final String ATTACHED_INDEX =
      "SELECT FROM pg_inherits WHERE inhrelid = " + oid(SELF);

  public static final String LEAF_PARTITIONS =
      "SELECT FROM pg_partition_tree(" + oid(SELF) + ") WHERE isleaf";

  /** Returns an enum's labels, in their order. */
  public static final String LABELS =
      "SELECT enumlabel FROM pg_enum WHERE enumtypid = to_regtype(%s) ORDER BY enumsortorder"
          .formatted(nameLiteral(SELF));

  private Probes() {}

  public static String oid(String relation) {
    return "to_regclass(" + nameLiteral(relation) + ")";
  }

  /** Plain SQL, not a template. */
  public static String oid(Place place) {
    return "to_regclass(" + Quote.literal(place.sql()) + ")";
  }

  /** Has a row if a schema has a type by the name of the object's own, or of its array type. */
  public static String namesakeType(String schema) {
    return """
        SELECT FROM pg_type t JOIN pg_type own ON own.oid IN (t.oid, t.typarray)
          JOIN pg_type other ON other.typname = own.typname AND other.typnamespace = to_regnamespace(%s)
        WHERE t.oid = to_regtype(%s)"""
        .formatted(Quote.literal(Quote.name(schema)), nameLiteral(SELF));
  }

  public static String relation(char relkind) {
    return "SELECT FROM pg_class WHERE oid = %s AND relkind = '%s'".formatted(oid(SELF), relkind);
  }

  public static String column(String table, long column, String condition) {
    return "SELECT FROM pg_attribute WHERE attrelid = %s AND attname = %s AND (%s)"
        .formatted(oid(table), memberLiteral(table, column), condition);
  }

  public static String index(String table) {
    return "SELECT FROM pg_index WHERE indexrelid = %s AND indrelid = %s"
        .formatted(oid(SELF), oid(table));
  }

  public static String constraint(String table) {
    return part("pg_constraint", "conrelid", "conname", table) + " AND contype <> 'n'";
  }

  public static String notNull(String table) {
    return part("pg_constraint", "conrelid", "conname", table) + " AND contype = 'n'";
  }

  /** Has a row if a partition both inherits a column's NOT NULL and has it as its own. */
  public static String partitionsNotNull(long column) {
    return """
        SELECT FROM pg_partition_tree(%s) JOIN pg_constraint ON conrelid = relid
          JOIN pg_attribute ON attrelid = relid AND attnum = conkey[1]
        WHERE level > 0 AND contype = 'n' AND conislocal AND coninhcount > 0 AND attname = %s"""
        .formatted(oid(SELF), memberLiteral(SELF, column));
  }

  /** Returns the key's name, whatever it is. */
  public static String key(String table) {
    return "SELECT conname FROM pg_constraint WHERE contype = 'p' AND conrelid = " + oid(table);
  }

  public static String domainConstraint(String domain) {
    return "SELECT FROM pg_constraint WHERE contypid = to_regtype(%s) AND conname = %s"
        .formatted(nameLiteral(domain), bareLiteral(SELF));
  }

  public static String link(String child, String parent) {
    return "SELECT FROM pg_inherits WHERE inhrelid = %s AND inhparent = %s"
        .formatted(oid(child), oid(parent));
  }

  public static String part(String catalog, String tableColumn, String nameColumn, String table) {
    return "SELECT FROM %s WHERE %s = %s AND %s = %s"
        .formatted(catalog, tableColumn, oid(table), nameColumn, bareLiteral(SELF));
  }
}
