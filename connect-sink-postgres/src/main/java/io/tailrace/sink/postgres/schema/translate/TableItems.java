package io.tailrace.sink.postgres.schema.translate;

import static io.tailrace.sink.postgres.schema.model.Template.SELF;

import io.tailrace.core.model.Table;
import io.tailrace.core.sink.api.TableException;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.description.ColumnDetails;
import io.tailrace.postgres.description.Details;
import io.tailrace.postgres.description.Expression;
import io.tailrace.postgres.description.SequenceDetails;
import io.tailrace.postgres.description.TableDetails;
import io.tailrace.sink.postgres.config.DdlMode;
import io.tailrace.sink.postgres.schema.model.Column;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Members;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.Script;
import io.tailrace.sink.postgres.schema.model.Template;
import io.tailrace.sink.postgres.schema.model.Trait;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The items of a table: its columns, and what hangs on each of them. */
public final class TableItems {
  public static final String TRUST_REMEDY =
      "Set ddl.mode=all if the source is as trusted as the target, or put a generated column into"
          + " columns.exclude; then run `tailrace resync` for the table.";

  private static final Set<String> SYSTEM_COLUMNS =
      Set.of("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid");

  private TableItems() {}

  /** Sources that have no ids for schemas go by their names. */
  static String schemaId(Table table) {
    return "schema " + table.schema();
  }

  public static String keyDefinition(String table, List<Long> key) {
    return key.stream()
        .map(column -> Template.member(table, column))
        .collect(Collectors.joining(", ", "PRIMARY KEY (", ")"));
  }

  /** A table that is no more than columns and a key. */
  static void plain(Draft draft, Table table) throws TableException {
    Members shape = plainShape(draft, table);
    draft.main(Item.in(schemaId(table), Kind.TABLE, "TABLE", draft.name(table.name())).with(shape));
    for (Table.Column column : table.columns()) {
      if (column.notNull()) {
        notNull(draft, column.id(), false);
      }
      if (column.defaultValue() != null) {
        String alter =
            "ALTER TABLE %s ALTER %s"
                .formatted(Template.name(table.id()), Template.member(table.id(), column.id()));
        String set = alter + " SET DEFAULT " + Quote.literal(column.defaultValue());
        draft.add(
            "default " + column.id(),
            Item.partOf(table.id(), Kind.SETTING, Script.of(set, alter + " DROP DEFAULT")));
      }
    }
    if (!shape.key().isEmpty()) {
      String alter = "ALTER TABLE " + Template.name(table.id());
      Script script =
          Script.of(
              alter + " ADD " + keyDefinition(table.id(), shape.key()),
              alter + " DROP CONSTRAINT IF EXISTS " + Template.bare(SELF));
      draft.add(
          "key",
          Item.partOf(
                  table.id(),
                  Kind.KEY,
                  script.unless(Probes.key(table.id())).withTrait(Trait.PLAIN_KEY, true))
              .strictIf(true));
    }
  }

  private static Members plainShape(Draft draft, Table table) throws TableException {
    List<Column> columns = new ArrayList<>();
    for (Table.Column column : table.columns()) {
      columns.add(
          new Column(
              column.id(),
              draft.name(column.name()),
              column.type(),
              "",
              "",
              column.defaultValue()));
    }
    return shape(draft, table.label(), columns, table.key(), "");
  }

  /** The table in which a copy is loaded: columns, and nothing that its rows could break. */
  static Item copy(Draft draft, Table table) throws SQLException {
    Members shape =
        Details.of(table).orElse(null) instanceof TableDetails details
            ? shape(draft, table, details)
            : plainShape(draft, table);
    return Item.in(null, Kind.COPY, "TABLE", "").with(shape);
  }

  /**
   * A table of a PostgreSQL source.
   *
   * @param rows null if it is partitioned
   */
  static void of(Draft draft, @Nullable Table rows, TableDetails table) throws SQLException {
    String id = draft.id();
    Members shape = shape(draft, rows, table);
    draft.main(
        Item.in(table.schema(), Kind.TABLE, "TABLE", draft.name(table.name())).with(shape),
        table.comment());
    for (ColumnDetails column : table.columns()) {
      if (shape.column(column.number()).isEmpty()) {
        continue;
      }
      if (column.notNull()) {
        notNull(draft, column.number(), rows != null);
      }
      setDefault(draft, column);
      draft.comment(
          "comment " + column.number(),
          "COLUMN " + Template.name(id) + '.' + Template.member(id, column.number()),
          column.comment());
    }
    LinkItems.of(draft, table);
    if (draft.options().mode() == DdlMode.ALL) {
      rowSecurity(draft, table);
    } else if (table.rowSecurity()) {
      draft.leaveOut(
          "row security",
          "",
          "only ddl.mode=all carries it, so whoever may read the table sees every row");
    }
  }

  private static Members shape(Draft draft, @Nullable Table rows, TableDetails table)
      throws SQLException {
    String label = rows == null ? draft.label(draft.id()) : rows.label();
    Place name = rows == null ? draft.sourceName() : new Place(rows.schema(), rows.name());
    boolean userKeepsSchema = draft.options().mode() == DdlMode.NONE;
    List<Column> columns = new ArrayList<>();
    for (ColumnDetails column : table.columns()) {
      String type = draft.type(column.type(), table.uses());
      String collation = draft.collation(column.collation());
      String generation = generation(draft, label, rows, table, column);
      if (!generation.isEmpty()) {
        draft.target().requireSameValues(name, column);
      }
      if (userKeepsSchema) {
        // The target need not have the source's own types, and text holds a value of any.
        type = column.type().sql().contains(".") ? "text" : type;
        collation = "";
      }
      if (!userKeepsSchema || generation.isEmpty()) {
        columns.add(
            new Column(
                column.number(),
                draft.name(column.name()),
                type,
                collation,
                generation,
                column.missing()));
      }
    }
    Expression partitionKey = table.partitionKey();
    if (partitionKey != null && !userKeepsSchema && !draft.trusts(partitionKey)) {
      throw untrusted(label, "its partition key", partitionKey);
    }
    String partitioning =
        partitionKey == null ? "" : "PARTITION BY " + own(draft, table, partitionKey);
    return shape(draft, label, columns, rows == null ? List.of() : rows.key(), partitioning);
  }

  private static Members shape(
      Draft draft, String label, List<Column> own, List<String> key, String partitioning)
      throws TableException {
    List<Column> columns = new ArrayList<>(own);
    if (draft.options().softDeletes()) {
      columns.addAll(Column.TOMBSTONES);
    }
    Map<String, Long> ids = new HashMap<>();
    for (Column column : columns) {
      if (SYSTEM_COLUMNS.contains(column.name())) {
        throw Draft.defect(
            "table " + label,
            "its column %s has the name of a system column on the target. Rename or exclude it, then run `tailrace resync` for the table."
                .formatted(column.name()));
      }
      if (ids.put(column.name(), column.id()) != null) {
        throw Draft.defect(
            "table " + label,
            "two of its columns collide on the target as %s. Use name.case=preserve, or rename or exclude one, then run `tailrace resync` for the table."
                .formatted(column.name()));
      }
    }
    List<String> names = key.stream().map(draft::name).toList();
    List<Long> keyIds =
        ids.keySet().containsAll(names) ? names.stream().map(ids::get).toList() : List.of();
    return new Members(List.copyOf(columns), keyIds, partitioning);
  }

  /** Empty if the column is a plain one on the target. */
  private static String generation(
      Draft draft, String label, @Nullable Table rows, TableDetails table, ColumnDetails column)
      throws TableException {
    Expression expression = column.expression();
    if (column.generated() == null || expression == null) {
      return "";
    }
    boolean sent =
        rows == null
            ? !expression.allowed() && draft.sendsGenerated(column.name())
            : rows.columns().stream().anyMatch(it -> it.id() == column.number());
    if (sent) {
      draft.leaveOut("expression", '.' + column.name(), "its values are copied instead");
      return "";
    }
    if (draft.options().mode() != DdlMode.NONE && !draft.trusts(expression)) {
      throw untrusted(label, "its generated column " + column.name(), expression);
    }
    // Before PostgreSQL 18, every generated column is stored.
    ColumnDetails.Generated storage =
        draft.target().serverVersion() < 18 ? ColumnDetails.Generated.STORED : column.generated();
    return "GENERATED ALWAYS AS (%s) %s".formatted(own(draft, table, expression), storage);
  }

  /** Binds an expression that is part of the table itself, and so of its copy too. */
  private static String own(Draft draft, TableDetails table, Expression expression) {
    TemplateBinder binder = draft.binder(expression.uses());
    table.columns().forEach(column -> binder.column(SELF, column.name(), column.number()));
    return binder.bind(expression.sql());
  }

  private static TableException untrusted(String table, String what, Expression expression) {
    return Draft.defect(
        "table " + table,
        "%s runs code that ddl.mode=tables does not trust: %s. %s"
            .formatted(what, expression.sql(), TRUST_REMEDY));
  }

  /** A tombstone may be older than a column, so with soft deletes only the key is NOT NULL. */
  private static void notNull(Draft draft, long column, boolean only) {
    if (draft.options().softDeletes()) {
      return;
    }
    String table = Template.name(draft.id());
    String alter = " ALTER " + Template.member(draft.id(), column);
    Script script =
        Script.of(
            "ALTER TABLE " + table + alter + " SET NOT NULL",
            "ALTER TABLE " + (only ? "ONLY " : "") + table + alter + " DROP NOT NULL");
    draft.add("not null " + column, Item.partOf(draft.id(), Kind.NOT_NULL, script).strictIf(true));
  }

  private static void setDefault(Draft draft, ColumnDetails column) {
    String id = draft.id();
    String alter = " ALTER " + Template.member(id, column.number());
    ColumnDetails.Identity identity = column.identity();
    Expression expression = column.expression();
    if (identity != null) {
      // A partition has its parent's identity, and no sequence of its own.
      if (draft.details(identity.sequence()) instanceof SequenceDetails sequence
          && sequence.owner() != null
          && !sequence.owner().table().equals(id)) {
        return;
      }
      String generated = identity.always() ? "ALWAYS" : "BY DEFAULT";
      Script script =
          Script.setting(
                  "ALTER TABLE " + Template.name(id) + alter + " SET GENERATED " + generated, "")
              .unless(Probes.column(id, column.number(), "attidentity = ''"));
      draft.add(
          "identity " + column.number(),
          Item.partOf(id, Kind.SETTING, script).using(List.of(identity.sequence())));
    } else if (expression != null && column.generated() == null) {
      if (!draft.trusts(expression)) {
        draft.leaveOut("default", '.' + column.name(), Draft.UNTRUSTED);
        return;
      }
      String only = "ALTER TABLE ONLY " + Template.name(id) + alter;
      Script script =
          Script.of(
                  only + " SET DEFAULT " + draft.bind(expression.sql(), expression.uses()),
                  only + " DROP DEFAULT")
              .unless(Probes.column(id, column.number(), "attidentity <> '' OR attgenerated <> ''"))
              .withDigest(expression.digest());
      draft.add(
          "default " + column.number(),
          Item.partOf(id, Kind.SETTING, script).using(draft.usesOf(expression)));
    }
  }

  private static void rowSecurity(Draft draft, TableDetails table) {
    String alter = "ALTER TABLE " + Template.name(draft.id()) + " %s ROW LEVEL SECURITY";
    if (table.rowSecurity()) {
      Script script = Script.of(alter.replace("%s", "ENABLE"), alter.replace("%s", "DISABLE"));
      draft.add("row security", Item.partOf(draft.id(), Kind.SETTING, script));
    }
    if (table.forceRowSecurity()) {
      // Policies that bound the table's owner would bind the sink.
      Script script =
          Script.of(alter.replace("%s", "FORCE"), alter.replace("%s", "NO FORCE"))
              .unless(
                  "SELECT FROM pg_roles WHERE rolname = current_user"
                      + " AND NOT (rolsuper OR rolbypassrls)");
      draft.add("forced row security", Item.partOf(draft.id(), Kind.SETTING, script));
    }
  }
}
