package io.tailrace.cli.verify;

import static java.util.Objects.requireNonNull;

import io.tailrace.cli.verify.Shape.Name;
import io.tailrace.postgres.Quote;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A partitioned table whose rows lie in other partitions on the target, so that only the whole can
 * be compared.
 *
 * @param partitions all of the source's below it that hold rows
 */
record Family(Shape root, List<Shape> partitions) {

  /** The family of each of these tables that has one. */
  static Map<Name, Family> byPartition(List<Shape> tables) {
    Map<Name, Family> byRoot = new LinkedHashMap<>();
    List<Shape> placing = tables.stream().filter(Shape::placesByOids).toList();
    placing.forEach(table -> byRoot.put(table.name(), new Family(table, new ArrayList<>())));
    List<Shape> nested =
        placing.stream()
            .filter(it -> it.ancestors().stream().anyMatch(byRoot::containsKey))
            .toList();
    nested.forEach(table -> byRoot.remove(table.name()));
    Map<Name, Family> families = new LinkedHashMap<>();
    for (Shape table : tables) {
      for (Name ancestor : table.ancestors()) {
        Family family = byRoot.get(ancestor);
        if (family != null && !table.partitioned()) {
          family.partitions.add(table);
          families.put(table.name(), family);
        }
      }
    }
    return families;
  }

  /** The root, with as many rows as its partitions. */
  Shape whole() {
    return root.withEstimatedRows(partitions.stream().mapToLong(Shape::estimatedRows).sum());
  }

  /** The columns that all of its carried partitions have, and the condition on their rows. */
  Scope.Part part(Map<Name, Scope.Part> carried) {
    List<Name> names = partitions.stream().map(Shape::name).filter(carried::containsKey).toList();
    List<String> columns =
        new ArrayList<>(root.columns().stream().map(Shape.Column::name).toList());
    List<String> filters = new ArrayList<>();
    boolean whole = names.size() == partitions.size();
    for (Name name : names) {
      Scope.Part part = requireNonNull(carried.get(name));
      columns.retainAll(part.columns());
      whole &= part.filter().equals("true");
      filters.add(
          "t.tableoid = %s::regclass AND (%s)"
              .formatted(Quote.literal(Quote.name(name.schema(), name.table())), part.filter()));
    }
    return new Scope.Part(columns, whole ? "true" : String.join(" OR ", filters));
  }
}
