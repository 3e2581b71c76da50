package io.tailrace.cli.verify.plan;

import static java.util.Objects.requireNonNull;

import io.tailrace.cli.verify.plan.TableDefinition.Name;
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
record PartitionFamily(TableDefinition root, List<TableDefinition> partitions) {

  /** The family of each of these tables that has one. */
  static Map<Name, PartitionFamily> byPartition(List<TableDefinition> tables) {
    Map<Name, PartitionFamily> byRoot = new LinkedHashMap<>();
    List<TableDefinition> placing = tables.stream().filter(TableDefinition::placesByOids).toList();
    placing.forEach(
        table -> byRoot.put(table.name(), new PartitionFamily(table, new ArrayList<>())));
    List<TableDefinition> nested =
        placing.stream()
            .filter(it -> it.ancestors().stream().anyMatch(byRoot::containsKey))
            .toList();
    nested.forEach(table -> byRoot.remove(table.name()));
    Map<Name, PartitionFamily> families = new LinkedHashMap<>();
    for (TableDefinition table : tables) {
      for (Name ancestor : table.ancestors()) {
        PartitionFamily family = byRoot.get(ancestor);
        if (family != null && !table.partitioned()) {
          family.partitions.add(table);
          families.put(table.name(), family);
        }
      }
    }
    return families;
  }

  /** The root, with as many rows as its partitions. */
  TableDefinition whole() {
    return root.withEstimatedRows(
        partitions.stream().mapToLong(TableDefinition::estimatedRows).sum());
  }

  /** The columns that all of its carried partitions have, and the condition on their rows. */
  PipelineScope.Part part(Map<Name, PipelineScope.Part> carried) {
    List<Name> names =
        partitions.stream().map(TableDefinition::name).filter(carried::containsKey).toList();
    List<String> columns =
        new ArrayList<>(root.columns().stream().map(TableDefinition.Column::name).toList());
    List<String> filters = new ArrayList<>();
    boolean whole = names.size() == partitions.size();
    for (Name name : names) {
      PipelineScope.Part part = requireNonNull(carried.get(name));
      columns.retainAll(part.columns());
      whole &= part.filter().equals("true");
      filters.add(
          "t.tableoid = %s::regclass AND (%s)"
              .formatted(Quote.literal(Quote.name(name.schema(), name.table())), part.filter()));
    }
    return new PipelineScope.Part(columns, whole ? "true" : String.join(" OR ", filters));
  }
}
