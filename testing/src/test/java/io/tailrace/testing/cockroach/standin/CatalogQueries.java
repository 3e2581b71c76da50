package io.tailrace.testing.cockroach.standin;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Queries about the server and its catalog. They are known word for word, not interpreted. */
record CatalogQueries(Transaction transaction, Tokens sql) {
  private static final BigDecimal CACHE_LAG_NANOS = BigDecimal.valueOf(1_500_000_000);

  private static final String SYSTEM =
      "('pg_catalog', 'information_schema', 'crdb_internal', 'pg_extension')";
  private static final String ATTRIBUTES =
      "SELECT c.oid::INT8, n.nspname, c.relname, a.attnum, a.attname, a.attgenerated,"
          + " a.atttypid::INT8 FROM pg_catalog.pg_class c"
          + " JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace"
          + " JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid"
          + " WHERE c.relkind = 'r' AND c.relpersistence = 'p' AND a.attnum > 0"
          + (" AND NOT a.attisdropped AND n.nspname NOT IN " + SYSTEM + " ORDER BY 1, 4");
  private static final String COLUMNS =
      "SELECT table_schema, table_name, column_name, crdb_sql_type, is_hidden"
          + " FROM information_schema.columns WHERE table_catalog = current_database()"
          + (" AND table_schema NOT IN " + SYSTEM);
  private static final String KEYS =
      "SELECT table_schema, table_name, constraint_name, column_name"
          + " FROM information_schema.table_constraints JOIN information_schema.key_column_usage"
          + " USING (table_catalog, table_schema, table_name, constraint_name)"
          + " WHERE constraint_type = 'PRIMARY KEY' ORDER BY ordinal_position";
  private static final String ENUMS =
      "SELECT t.oid::INT8, t.typarray::INT8, n.nspname, t.typname, e.enumlabel"
          + " FROM pg_catalog.pg_enum e JOIN pg_catalog.pg_type t ON t.oid = e.enumtypid"
          + " JOIN pg_catalog.pg_namespace n ON n.oid = t.typnamespace ORDER BY e.enumsortorder";
  private static final String TABLES =
      "SELECT c.oid::INT8, i.indexrelid::INT8, CASE WHEN c.relrowsecurity"
          + " THEN c.relforcerowsecurity OR NOT pg_has_role(c.relowner, 'USAGE') ELSE false END"
          + " FROM pg_catalog.pg_class c JOIN pg_catalog.pg_index i ON i.indrelid = c.oid"
          + " WHERE i.indisprimary";
  private static final String BYPASSES_ROW_SECURITY =
      "SELECT rolbypassrls OR pg_has_role('admin', 'MEMBER') FROM pg_catalog.pg_roles"
          + " WHERE rolname = current_user";
  private static final String KEY_NAME = "primary";

  /** The answer, if the statement is one of these queries. */
  Optional<Result> answer() {
    Optional<Result> answer = Optional.ofNullable(aboutServer()).or(this::aboutTables);
    answer.ifPresent(unused -> sql.end());
    return answer;
  }

  private @Nullable Result aboutServer() {
    Cluster cluster = transaction.cluster;
    if (sql.accept("SELECT version(), current_database(), current_user")) {
      return rows(
          3, List.of(Result.row(cluster.version, transaction.database.name, transaction.user)));
    }
    if (sql.accept("SELECT cluster_logical_timestamp()::STRING")) {
      return Result.value(transaction.time.toPlainString());
    }
    if (sql.accept(
        "SELECT oid::INT8 FROM pg_catalog.pg_database WHERE datname = current_database()")) {
      return Result.value(transaction.database.oid);
    }
    if (sql.accept("SELECT crdb_internal.cluster_id()::STRING")) {
      if (cluster.has(Quirk.INTERNALS_GATED)
          && !(transaction.allowsInternals && transaction.user.equals(Cluster.ADMIN))) {
        throw new SqlError("42501", "Access to crdb_internal and system is restricted.");
      }
      return Result.value(cluster.id);
    }
    if (sql.accept("SELECT pg_has_role('admin', 'MEMBER')")) {
      return Result.value(transaction.user.equals(Cluster.ADMIN));
    }
    if (sql.accept(BYPASSES_ROW_SECURITY)) {
      return Result.value(cluster.bypassingRowSecurity.contains(transaction.user));
    }
    if (sql.accept("SELECT crdb_internal.kv_enqueue_replica(range_id, 'mvccGC', true)")) {
      sql.expect("FROM [SHOW RANGES FROM TABLE");
      table(sql);
      sql.expect("]");
      transaction.database.collectedUpTo = transaction.now;
      return Result.value(true);
    }
    if (sql.accept("SHOW CLUSTER SETTING")) {
      if (!cluster.settingViewers.contains(transaction.user)) {
        throw new SqlError("42501", "only users with VIEWCLUSTERSETTING may read this setting");
      }
      if (sql.accept("sql.catalog.allow_leased_descriptors.enabled")) {
        return Result.value(cluster.cachesCatalog);
      }
      sql.expect("kv.rangefeed.enabled");
      return Result.value(cluster.rangefeeds);
    }
    return null;
  }

  private Optional<Result> aboutTables() {
    if (sql.accept(ATTRIBUTES)) {
      return Optional.of(attributes());
    }
    if (sql.accept(COLUMNS)) {
      return Optional.of(columns());
    }
    if (sql.accept(KEYS)) {
      return Optional.of(keys());
    }
    if (sql.accept(ENUMS)) {
      return Optional.of(enums());
    }
    if (sql.accept(TABLES)) {
      return Optional.of(rows(3, listed().stream().map(this::tableRow).toList()));
    }
    if (sql.accept("SELECT has_table_privilege(")) {
      Table table = table(new Tokens(sql.text(), List.of())).table();
      sql.expect(", 'SELECT')");
      return Optional.of(Result.value(table.allows(transaction.user, "SELECT")));
    }
    if (sql.accept("SELECT max(row_count) FROM [SHOW STATISTICS FOR TABLE")) {
      Database.Found found = table(sql);
      sql.expect("]");
      transaction.require(found, "SELECT");
      return Optional.of(Result.value(found.table().rowsAt(time()).size()));
    }
    if (sql.accept("SHOW INDEXES FROM")) {
      return Optional.of(indexes(table(sql).shape()));
    }
    if (sql.accept("SHOW CREATE TABLE")) {
      return Optional.of(definition(table(sql).shape()));
    }
    return Optional.empty();
  }

  private List<@Nullable String> tableRow(Database.Found found) {
    long oid = found.shape().oid();
    return Result.row(
        oid,
        oid * 1000 + found.table().primaryIndexIdAt(time()),
        found.table().rowSecurity.appliesTo(transaction.user));
  }

  private Result attributes() {
    List<List<@Nullable String>> rows = new ArrayList<>();
    for (Database.Found found : listed()) {
      Shape shape = found.shape();
      for (Column column : shape.columns()) {
        boolean virtual =
            column.kind() == Column.Kind.VIRTUAL || column.kind() == Column.Kind.SHARD;
        String mark = transaction.cluster.has(Quirk.VIRTUAL_UNMARKED) ? "s" : "v";
        rows.add(
            Result.row(
                shape.oid(),
                shape.schema(),
                shape.name(),
                column.id(),
                column.name(),
                virtual ? mark : "",
                typeOid(column)));
      }
    }
    return rows(7, rows);
  }

  /** Built-in types all get 0: only enums are looked up by oid. */
  private long typeOid(Column column) {
    Database.EnumType type = transaction.database.enums.get(column.family().replace("public.", ""));
    if (type == null) {
      return 0;
    }
    return column.type().endsWith("[]") ? type.arrayOid() : type.oid();
  }

  private Result columns() {
    List<List<@Nullable String>> rows = new ArrayList<>();
    for (Shape shape : visible()) {
      for (Column column : shape.columns()) {
        String hidden = column.hidden() ? "YES" : "NO";
        rows.add(Result.row(shape.schema(), shape.name(), column.name(), column.type(), hidden));
      }
    }
    return rows(5, rows);
  }

  private Result keys() {
    List<List<@Nullable String>> rows = new ArrayList<>();
    for (Shape shape : visible()) {
      for (Column column : shape.keyColumns()) {
        rows.add(Result.row(shape.schema(), shape.name(), KEY_NAME, column.name()));
      }
    }
    return rows(4, rows);
  }

  private Result enums() {
    List<List<@Nullable String>> rows = new ArrayList<>();
    transaction.database.enums.forEach(
        (name, type) -> {
          Map.Entry<BigDecimal, List<String>> labels = type.labels().floorEntry(time());
          for (String label : labels == null ? List.<String>of() : labels.getValue()) {
            rows.add(Result.row(type.oid(), type.arrayOid(), "public", name, label));
          }
        });
    return rows(5, rows);
  }

  private static Result indexes(Shape shape) {
    List<List<@Nullable String>> rows = new ArrayList<>();
    for (Shape.KeyPart part : shape.key()) {
      String name = shape.column(part.column()).name();
      rows.add(
          Result.row(KEY_NAME, rows.size() + 1, name, part.descending() ? "DESC" : "ASC", false));
    }
    for (Column column : shape.columns()) {
      if (!shape.keyColumns().contains(column)) {
        rows.add(Result.row(KEY_NAME, rows.size() + 1, column.name(), "N/A", true));
      }
    }
    rows.add(Result.row("secondary", 1, shape.columns().get(0).name(), "ASC", false));
    Collections.reverse(rows);
    return Result.of(
        List.of("index_name", "seq_in_index", "column_name", "direction", "storing"), rows);
  }

  private Result definition(Shape shape) {
    StringBuilder text = new StringBuilder("CREATE TABLE " + shape.name() + " (");
    shape
        .columns()
        .forEach(column -> text.append("\n\t\"" + column.name() + "\" " + column.type()));
    if (!transaction.cluster.has(Quirk.FAMILIES_UNLISTED)) {
      text.append(",\n\tFAMILY f (c)".repeat(shape.families()));
    }
    return Result.of(
        List.of("table_name", "create_statement"), List.of(Result.row(shape.name(), text + "\n)")));
  }

  /** {@code information_schema} leaves out the tables on which the user has no privilege. */
  private List<Shape> visible() {
    return listed().stream().filter(this::hasPrivilege).map(Database.Found::shape).toList();
  }

  private List<Database.Found> listed() {
    return transaction.database.tablesAt(time()).stream()
        .filter(found -> transaction.database.publicConnect || hasPrivilege(found))
        .toList();
  }

  private boolean hasPrivilege(Database.Found found) {
    return found.table().allows(transaction.user, "SELECT")
        || found.table().allows(transaction.user, "CHANGEFEED");
  }

  private Database.Found table(Tokens name) {
    return transaction.database.require(name.path(), time());
  }

  private BigDecimal time() {
    if (transaction.cluster.cachesCatalog) {
      return transaction.time.min(transaction.now.subtract(CACHE_LAG_NANOS));
    }
    return transaction.cluster.has(Quirk.CATALOG_IGNORES_TIME) ? transaction.now : transaction.time;
  }

  private static Result rows(int width, List<List<@Nullable String>> rows) {
    return Result.of(Collections.nCopies(width, "?column?"), rows);
  }
}
