package io.tailrace.sink.postgres.schema;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Table;
import io.tailrace.postgres.Quote;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Replaces a table's rows by those of its copy, with DELETE and INSERT, so that its views, its
 * grants and its readers' snapshots stay whole.
 */
final class Swap {
  private final Commands commands;
  private final Columns columns;
  private final Node table;
  private final boolean soft;

  private final String rows;
  private final String position;

  Swap(Commands commands, Columns columns, SchemaOptions options, Node table, String position)
      throws SQLException {
    this.commands = commands;
    this.columns = columns;
    this.table = table;
    this.soft = options.softDeletes();
    this.position = position;

    this.rows = commands.ownRows(table.where());
  }

  /** Removes every row. */
  void empty() throws SQLException {
    commands.write(
        table,
        soft && columns.actual(table).containsKey(Tombstones.DELETED)
            ? "UPDATE %s SET %s WHERE NOT %s"
                .formatted(rows, Tombstones.mark(position), Tombstones.DELETED)
            : "DELETE FROM " + rows);
  }

  /** Removes what can go before the table changes shape. */
  void clear() throws SQLException {
    if (!soft) {
      empty();
    }
  }

  /** Fills the table, which now has its wanted shape. */
  void fill(Node copy, Suspects suspects, RowTransfer fallback) throws SQLException {
    Map<String, Columns.Actual> target = columns.actual(table);
    Map<String, Columns.Actual> source = columns.actual(copy);
    Map<String, String> values = new LinkedHashMap<>();
    Map<String, String> written = new LinkedHashMap<>();
    for (Column column : table.want().members().columns()) {
      Columns.Actual to = target.get(column.name());
      Columns.Actual from = source.get(column.name());
      if (to == null && !column.generated()) {
        throw new SchemaException(
            "table " + table.where().label(),
            "the target's table has no column %s. Add it, then restart the task."
                .formatted(column.name()));
      }
      if (to != null && from != null) {
        // Without its modifier, a cast leaves it to the assignment to refuse what is too long.
        String cast = to.bareType().equals(from.bareType()) ? "" : "::text::" + to.bareType();
        String name = Quote.name(column.name());
        values.put(name, "c." + name + cast);
        if (!to.generated()) {
          written.put(name, "c." + name + cast);
        }
      }
    }
    String copied = copy.where().sql() + " c";
    if (soft) {
      commands.write(
          table,
          "DELETE FROM %s t WHERE EXISTS (SELECT FROM %s WHERE %s)"
              .formatted(rows, copied, sameRow(values, written)));
      empty();
    }
    Optional<SchemaException> failure = commands.attempt(() -> insert(written, copied));
    if (failure.isPresent() && suspects.makeWayForRows(table, failure.get())) {
      failure = commands.attempt(() -> insert(written, copied));
    }
    if (failure.isPresent()) {
      transfer(copy, source.keySet(), fallback);
    }
  }

  private void insert(Map<String, String> written, String copied) throws SQLException {
    String names = written.isEmpty() ? "" : " (" + String.join(", ", written.keySet()) + ")";
    commands.write(
        table,
        "INSERT INTO %s%s OVERRIDING SYSTEM VALUE SELECT %s FROM %s"
            .formatted(table.where().sql(), names, String.join(", ", written.values()), copied));
  }

  private void transfer(Node copy, Set<String> copied, RowTransfer fallback) throws SQLException {
    Table described = (Table) requireNonNull(table.source);
    List<Layout.Field> fields =
        table.want().members().columns().stream()
            .filter(column -> copied.contains(column.name()))
            .filter(column -> !Tombstones.COLUMNS.contains(column))
            .map(column -> new Layout.Field(column.name(), "text"))
            .toList();
    TargetTable target = commands.calls().target(table);
    Layout layout =
        new Layout(table.id, described.schema(), described.name(), fields, target.key(), false);
    fallback.transfer(
        "SELECT " + Quote.names(layout.names()) + " FROM " + copy.where().sql(), layout, target);
  }

  /** Text forms compare whatever the type, and whichever schema holds its operators. */
  private String sameRow(Map<String, String> values, Map<String, String> written) {
    List<String> key = table.want().members().keyNames().stream().map(Quote::name).toList();
    Map<String, String> compared = new LinkedHashMap<>(key.isEmpty() ? written : values);
    if (key.isEmpty()) {
      Tombstones.COLUMNS.forEach(column -> compared.remove(Quote.name(column.name())));
    } else {
      compared.keySet().retainAll(key);
    }
    return sameText(compared);
  }

  private static String sameText(Map<String, String> values) {
    return "ROW(%s)::text = ROW(%s)::text"
        .formatted(
            values.keySet().stream().map(name -> "t." + name).collect(Collectors.joining(", ")),
            String.join(", ", values.values()));
  }
}
