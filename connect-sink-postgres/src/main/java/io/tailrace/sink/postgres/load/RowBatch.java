package io.tailrace.sink.postgres.load;

import io.tailrace.core.model.Layout;
import io.tailrace.sink.postgres.table.TargetTable;
import io.tailrace.sink.postgres.write.RowWriter;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Rows of snapshots that are loaded together. One thread at a time has it. */
final class RowBatch {
  private final Map<Destination, Blocks> tables = new LinkedHashMap<>();
  private long characters;

  private record Destination(TargetTable staging, Layout layout) {}

  private static final class Blocks {
    final List<String> lines = new ArrayList<>();
    long rows;
  }

  void add(TargetTable staging, Layout layout, String lines, long rows) {
    Blocks blocks = tables.computeIfAbsent(new Destination(staging, layout), first -> new Blocks());
    blocks.lines.add(lines);
    blocks.rows += rows;
    characters += lines.length();
  }

  long characters() {
    return characters;
  }

  long rows() {
    return tables.values().stream().mapToLong(blocks -> blocks.rows).sum();
  }

  void copyOn(LoaderSession session) throws SQLException {
    for (Map.Entry<Destination, Blocks> table : tables.entrySet()) {
      Blocks blocks = table.getValue();
      session.copy(table.getKey().staging(), table.getKey().layout(), blocks.lines, blocks.rows);
    }
  }

  /** Writes with all of the writer's care for rows that are refused. */
  void loadWith(RowWriter writer) throws SQLException {
    for (Map.Entry<Destination, Blocks> table : tables.entrySet()) {
      for (String lines : table.getValue().lines) {
        writer.load(table.getKey().staging(), table.getKey().layout(), lines);
      }
    }
    writer.flush();
  }
}
