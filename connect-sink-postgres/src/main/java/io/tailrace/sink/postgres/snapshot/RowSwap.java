package io.tailrace.sink.postgres.snapshot;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Table;
import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.schema.containment.RuleLifter;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.model.Column;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import io.tailrace.sink.postgres.schema.model.SchemaOptions;
import io.tailrace.sink.postgres.schema.model.TargetColumn;
import io.tailrace.sink.postgres.table.TargetTable;
import io.tailrace.sink.postgres.table.Tombstones;
import java.sql.SQLException;
import java.util.ArrayList;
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
public final class RowSwap {
  private final DdlExecutor ddl;
  private final Node table;
  private final boolean soft;

  private final String rows;
  private final String position;

  public RowSwap(DdlExecutor ddl, SchemaOptions options, Node table, String position)
      throws SQLException {
    this.ddl = ddl;
    this.table = table;
    this.soft = options.softDeletes();
    this.position = position;

    this.rows = ddl.catalog().ownRows(table.where());
  }

  /**
   * A copy on its way into its table.
   *
   * @param copied the names of the copy's columns
   * @param values the copy's value for each column of the table, by quoted name
   * @param written those of the values that the table does not generate
   */
  record Load(
      RowSwap swap,
      Node copy,
      TargetTable target,
      Set<String> copied,
      Map<String, String> values,
      Map<String, String> written) {
    Place destination() {
      return new Place(target.destination().schema(), target.destination().name());
    }
  }

  /** Removes every row. */
  public void empty() throws SQLException {
    ddl.write(
        table,
        soft && ddl.catalog().columns(table).containsKey(Tombstones.DELETED)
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

  /** Removes tombstones too. */
  void purge() throws SQLException {
    ddl.write(table, "DELETE FROM " + rows);
  }

  /**
   * Fills tables that now have their wanted shape, and whose rows have one destination: a table by
   * itself, or the partitions under a routing root.
   */
  static void fill(List<Load> loads, RuleLifter lifter, RowTransfer fallback) throws SQLException {
    RowSwap first = loads.get(0).swap();
    if (first.soft) {
      first.removeReplaced(loads);
      for (Load load : loads) {
        load.swap().empty();
      }
    }
    for (Load load : loads) {
      load.swap().add(load, lifter, fallback);
    }
  }

  private void add(Load load, RuleLifter lifter, RowTransfer fallback) throws SQLException {
    Optional<SchemaException> failure = ddl.attempt(() -> insert(load));
    if (failure.isPresent() && lifter.makeWayForRows(table, failure.get())) {
      failure = ddl.attempt(() -> insert(load));
    }
    if (failure.isPresent()) {
      transfer(load, fallback);
    }
  }

  /** Pairs the table's columns with those of its copy. */
  Load load(Node copy, TargetTable destination) throws SQLException {
    Map<String, TargetColumn> target = ddl.catalog().columns(table);
    Map<String, TargetColumn> source = ddl.catalog().columns(copy);
    Map<String, String> values = new LinkedHashMap<>();
    Map<String, String> written = new LinkedHashMap<>();
    for (Column column : table.want().members().columns()) {
      TargetColumn to = target.get(column.name());
      TargetColumn from = source.get(column.name());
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
    return new Load(this, copy, destination, source.keySet(), values, written);
  }

  /** Removes the rows that a copy has again, in one pass however many partitions there are. */
  private void removeReplaced(List<Load> loads) throws SQLException {
    Map<String, List<String>> copiesByImage = new LinkedHashMap<>();
    for (Load load : loads) {
      Map<String, String> compared = load.swap().identifying(load);
      String stored =
          compared.keySet().stream().map(name -> "t." + name).collect(Collectors.joining(", "));
      copiesByImage
          .computeIfAbsent(stored, first -> new ArrayList<>())
          .add(
              "SELECT ROW(%s)::text FROM %s c"
                  .formatted(String.join(", ", compared.values()), load.copy().where().sql()));
    }
    String all = ddl.catalog().ownRows(loads.get(0).destination());
    for (Map.Entry<String, List<String>> copies : copiesByImage.entrySet()) {
      // Text forms compare whatever the type, and whichever schema holds its operators.
      ddl.write(
          table,
          "DELETE FROM %s t WHERE ROW(%s)::text IN (%s)"
              .formatted(all, copies.getKey(), String.join(" UNION ALL ", copies.getValue())));
    }
  }

  private void insert(Load load) throws SQLException {
    Map<String, String> written = load.written();
    String names = written.isEmpty() ? "" : " (" + String.join(", ", written.keySet()) + ")";
    ddl.write(
        table,
        "INSERT INTO %s%s OVERRIDING SYSTEM VALUE SELECT %s FROM %s c"
            .formatted(
                load.destination().sql(),
                names,
                String.join(", ", written.values()),
                load.copy().where().sql()));
  }

  private void transfer(Load load, RowTransfer fallback) throws SQLException {
    Table described = (Table) requireNonNull(table.source);
    List<Layout.Field> fields =
        table.want().members().columns().stream()
            .filter(column -> load.copied().contains(column.name()))
            .filter(column -> !Column.TOMBSTONES.contains(column))
            .map(column -> new Layout.Field(column.name(), "text"))
            .toList();
    TargetTable target = load.target();
    Layout layout =
        new Layout(table.id, described.schema(), described.name(), fields, target.key(), false);
    fallback.transfer(
        "SELECT " + Quote.names(layout.names()) + " FROM " + load.copy().where().sql(),
        layout,
        target);
  }

  /** The values that tell one row from another. */
  private Map<String, String> identifying(Load load) {
    List<String> key = table.want().members().keyNames().stream().map(Quote::name).toList();
    Map<String, String> compared =
        new LinkedHashMap<>(key.isEmpty() ? load.written() : load.values());
    if (key.isEmpty()) {
      Column.TOMBSTONES.forEach(column -> compared.remove(Quote.name(column.name())));
    } else {
      compared.keySet().retainAll(key);
    }
    return compared;
  }
}
