package io.tailrace.sink.postgres.schema.translate;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** The types whose values are oids, and travel as the names of the objects that have them. */
public enum RegType {
  REGCLASS("pg_class", ""),
  REGTYPE("pg_type", "t"),
  REGPROC("pg_proc", "f"),
  REGPROCEDURE("pg_proc", "f"),
  REGNAMESPACE("pg_namespace", "n"),
  REGCOLLATION("pg_collation", "o"),
  REGOPER("pg_operator", "#"),
  REGOPERATOR("pg_operator", "#"),
  REGCONFIG("pg_ts_config", "#"),
  REGDICTIONARY("pg_ts_dict", "#"),
  REGDATABASE("pg_database", "#"),
  REGROLE("pg_roles", "#"),
  /** It names two roles, and has no text in which an oid could stand. */
  ACLITEM("", "#"),
  /** A range over one of the others. Its bounds are ordered by oids that the target lacks. */
  RANGE("", "#"),
  /** No oid, but the target would silently cut a value that its encoding makes too long. */
  NAME("", "#");

  private final String catalog;
  private final String prefix;

  RegType(String catalog, String prefix) {
    this.catalog = catalog;
    this.prefix = prefix;
  }

  public static Optional<RegType> named(String sql) {
    return Arrays.stream(values())
        .filter(it -> it != RANGE && it != NAME && it.sql().equals(sql))
        .findAny();
  }

  /** The first of the types whose oids are those of a catalog. */
  public static RegType ofCatalog(String catalog) {
    return Arrays.stream(values())
        .filter(it -> it.catalog.equals(catalog))
        .findFirst()
        .orElseThrow();
  }

  public String sql() {
    return name().toLowerCase(Locale.ROOT);
  }

  public String catalog() {
    return catalog;
  }

  /** What the source puts before an oid to make it an id; {@code #} for what has none. */
  public String prefix() {
    return prefix;
  }
}
