package io.tailrace.sink.postgres.snapshot;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Table;
import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.schema.TargetSchema;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.model.Column;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import io.tailrace.sink.postgres.schema.model.TargetColumn;
import io.tailrace.sink.postgres.table.TargetTable;
import io.tailrace.sink.postgres.write.RowWriter;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Moves the rows of a staging table into a table that has its wanted shape. It uses DELETE and
 * INSERT, so that the table's views, its grants and its readers' database snapshots stay whole.
 */
final class RowSwap {
  private final TargetSchema schema;
  private final DdlExecutor ddl;
  private final Node table;
  private final String staging;
  private final TargetTable target;
  private final Map<String, TargetColumn> stagedColumns;

  /** The staged value for each column of the table, by quoted name. */
  private final Map<String, String> values = new LinkedHashMap<>();

  /** Those of the values that the table does not generate. */
  private final Map<String, String> written = new LinkedHashMap<>();

  /** Takes a statement that changes a table's rows. */
  @FunctionalInterface
  interface Statements {
    void add(Node table, String sql) throws SQLException;
  }

  RowSwap(TargetSchema schema, Node table, Node staging) throws SQLException {
    this.schema = schema;
    this.ddl = schema.components().ddl;
    this.table = table;
    this.staging = staging.where().sql();
    target = schema.components().routing.target(table);
    stagedColumns = ddl.catalog().columns(staging);
    Map<String, TargetColumn> columns = ddl.catalog().columns(table);
    for (Column column : table.want().members().columns()) {
      TargetColumn to = columns.get(column.name());
      TargetColumn from = stagedColumns.get(column.name());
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
  }

  /** The table itself, or the root that its rows are routed through. */
  Place destination() {
    return new Place(target.destination().schema(), target.destination().name());
  }

  /**
   * For soft deletes: removes the rows that are staged again, and makes tombstones of the rest. The
   * swaps have one destination, which is read once however many partitions it has.
   */
  static void markMissing(List<RowSwap> swaps, String position, Statements out)
      throws SQLException {
    Map<String, List<String>> stagedByImage = new LinkedHashMap<>();
    for (RowSwap swap : swaps) {
      Map<String, String> compared = swap.identifying();
      String image =
          compared.keySet().stream().map(name -> "t." + name).collect(Collectors.joining(", "));
      stagedByImage
          .computeIfAbsent(image, first -> new ArrayList<>())
          .add(
              "SELECT ROW(%s)::text FROM %s c"
                  .formatted(String.join(", ", compared.values()), swap.staging));
    }
    RowSwap first = swaps.get(0);
    String all = first.ddl.catalog().ownRows(first.destination());
    for (Map.Entry<String, List<String>> staged : stagedByImage.entrySet()) {
      // Text forms compare whatever the type, and whichever schema holds its operators.
      out.add(
          first.table,
          "DELETE FROM %s t WHERE ROW(%s)::text IN (%s)"
              .formatted(all, staged.getKey(), String.join(" UNION ALL ", staged.getValue())));
    }
    for (RowSwap swap : swaps) {
      out.add(swap.table, swap.schema.emptying(swap.table, position));
    }
  }

  /** Inserts all rows at once, or else without the source's own constraints, or else one by one. */
  void insert(RowWriter fallback) throws SQLException {
    DdlExecutor.Work insert = () -> ddl.write(table, insertion());
    Optional<SchemaException> failure = ddl.attempt(insert);
    if (failure.isPresent() && schema.components().lifter.makeWayForRows(table, failure.get())) {
      failure = ddl.attempt(insert);
    }
    if (failure.isPresent()) {
      transfer(fallback);
    }
  }

  String insertion() {
    String names = written.isEmpty() ? "" : " (" + String.join(", ", written.keySet()) + ")";
    return "INSERT INTO %s%s OVERRIDING SYSTEM VALUE SELECT %s FROM %s c"
        .formatted(destination().sql(), names, String.join(", ", written.values()), staging);
  }

  private void transfer(RowWriter fallback) throws SQLException {
    Table described = (Table) requireNonNull(table.source);
    List<Layout.Field> fields =
        table.want().members().columns().stream()
            .filter(column -> stagedColumns.containsKey(column.name()))
            .filter(column -> !Column.TOMBSTONES.contains(column))
            .map(column -> new Layout.Field(column.name(), "text"))
            .toList();
    Layout layout =
        new Layout(table.id, described.schema(), described.name(), fields, target.key(), false);
    fallback.transfer("SELECT " + Quote.names(layout.names()) + " FROM " + staging, layout, target);
  }

  /** The values that tell one row from another. */
  private Map<String, String> identifying() {
    List<String> key = table.want().members().keyNames().stream().map(Quote::name).toList();
    Map<String, String> compared = new LinkedHashMap<>(key.isEmpty() ? written : values);
    if (key.isEmpty()) {
      Column.TOMBSTONES.forEach(column -> compared.remove(Quote.name(column.name())));
    } else {
      compared.keySet().retainAll(key);
    }
    return compared;
  }
}
