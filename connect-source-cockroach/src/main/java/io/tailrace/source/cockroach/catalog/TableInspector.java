package io.tailrace.source.cockroach.catalog;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.selection.Selection;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.source.cockroach.catalog.CockroachTable.Column;
import io.tailrace.source.cockroach.catalog.CockroachTable.IndexPart;
import io.tailrace.source.cockroach.catalog.TableSummary.Attribute;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Finds out, with queries of its own, whether one table can be mirrored, and how. */
record TableInspector(Connection connection, TableSummary table, Selection selection) {
  private static final Pattern FAMILY = Pattern.compile("(?m)^\\s+FAMILY ");
  private static final Pattern ROWID = Pattern.compile("rowid(_\\d+)?");
  private static final String OR_EXCLUDE = ", or list it in " + Selection.EXCLUDE + ".";

  /** Throws a {@link BrokenTableException} if the table cannot be mirrored. */
  CockroachTable describe(CockroachServer server) throws SQLException {
    if (!Queries.holds(connection, "SELECT has_table_privilege(?, 'SELECT')", name())) {
      throw new BrokenTableException(server.missingPrivileges(List.of(name())));
    }
    if (table.filtered()) {
      throw refusal(
          "its row-level security can hide rows from a copy. Have an admin run ALTER USER "
              + Quote.name(server.user())
              + " BYPASSRLS"
              + OR_EXCLUDE);
    }
    List<IndexPart> index = index();
    String definition =
        Queries.list(connection, "SHOW CREATE TABLE " + name(), row -> row.getString(2)).get(0);
    if (FAMILY.matcher(definition).results().count() > 1) {
      throw refusal(
          "it has several column families, which a changefeed sends as separate parts of a row."
              + " Create it anew with one family"
              + OR_EXCLUDE);
    }
    List<Column> columns = new ArrayList<>();
    for (Attribute column : table.columns()) {
      if (!column.virtual() && !isInternal(column) && isSelected(column)) {
        columns.add(column(column));
      }
    }
    return new CockroachTable(
        table.id(), table.schema(), table.name(), List.copyOf(columns), index, table.indexOid());
  }

  private List<IndexPart> index() throws SQLException {
    Map<Integer, IndexPart> parts = new TreeMap<>();
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery("SHOW INDEXES FROM " + name())) {
      while (rows.next()) {
        if (rows.getString("index_name").equals(table.keyName()) && !rows.getBoolean("storing")) {
          Attribute column = attribute(rows.getString("column_name"));
          boolean descending = rows.getString("direction").equals("DESC");
          parts.put(rows.getInt("seq_in_index"), indexPart(column, descending));
        }
      }
    }
    if (parts.isEmpty()) {
      throw keyRefusal("it has no primary key");
    }
    return List.copyOf(parts.values());
  }

  private IndexPart indexPart(Attribute attribute, boolean descending) {
    if (isRowid(attribute)) {
      throw keyRefusal("it has no primary key but the hidden rowid");
    }
    Column column = column(attribute);
    boolean shard = isInternal(attribute);
    if (column.type().collated()) {
      throw keyRefusal(
          "its key column " + column.name() + " is collated, and a changefeed garbles such keys");
    }
    if (!shard && attribute.virtual()) {
      throw keyRefusal(
          "its key column " + column.name() + " is virtual, and a changefeed leaves those out");
    }
    if (!shard && !isSelected(attribute)) {
      throw refusal(
          "its key column %s is excluded. Take it out of %s."
              .formatted(column.name(), Selection.EXCLUDE_COLUMNS));
    }
    return new IndexPart(column, descending, shard);
  }

  private Column column(Attribute column) {
    if (column.type().isEmpty()) {
      throw refusal(
          "its column %s has the unsupported type %s. Change the type, or list the column in %s."
              .formatted(column.name(), column.typeName(), Selection.EXCLUDE_COLUMNS));
    }
    return new Column(column.id(), column.name(), column.type().get());
  }

  private Attribute attribute(String name) {
    return table.columns().stream()
        .filter(column -> column.name().equals(name))
        .findFirst()
        .orElseThrow(() -> keyRefusal("its key column " + name + " is not in the catalog"));
  }

  /** A column of CockroachDB's own. One that a user made NOT VISIBLE is not, nor is the region. */
  private static boolean isInternal(Attribute column) {
    return isRowid(column) || (column.hidden() && column.name().startsWith("crdb_internal_"));
  }

  private static boolean isRowid(Attribute column) {
    return column.hidden() && ROWID.matcher(column.name()).matches();
  }

  private boolean isSelected(Attribute column) {
    return selection.hasColumn(
        table.id(), table.schema(), table.name(), column.id(), column.name());
  }

  private String name() {
    return Quote.name(table.schema(), table.name());
  }

  private BrokenTableException keyRefusal(String cause) {
    String remedy = "Run ALTER TABLE " + name() + " ALTER PRIMARY KEY USING COLUMNS (...)";
    return refusal(cause + ". " + remedy + OR_EXCLUDE);
  }

  private BrokenTableException refusal(String causeAndRemedy) {
    return new BrokenTableException(
        "Table " + table.schema() + '.' + table.name() + " cannot be mirrored: " + causeAndRemedy);
  }
}
