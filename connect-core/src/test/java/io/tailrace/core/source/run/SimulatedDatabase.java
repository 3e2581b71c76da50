package io.tailrace.core.source.run;

import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A stand-in source database that remembers every state it has had, on every lineage. */
final class SimulatedDatabase {
  /** Rows are {@code key TAB value}, sorted; a table may hold equal ones. */
  record Content(int shape, List<String> rows) {}

  enum Kind {
    INSERT,
    DELETE,
    TRUNCATE,
    REWRITE,
    RESHAPE,
    CREATE,
    DROP
  }

  record Event(Kind kind, String table, int shape, String row) {}

  /** A transaction's place in the history is its position. */
  record Transaction(List<Event> events, Map<String, Content> after) {}

  /** With windows, keys are unique, only net changes can be read, and the schema stands still. */
  final boolean windows;

  final Map<String, Position> ancestors = new HashMap<>();
  String lineage = "0";
  @Nullable String epoch;
  int released;

  private final Random random;
  private final Map<String, List<Transaction>> histories = new HashMap<>();
  private int tablesMade;

  SimulatedDatabase(Random random, boolean windows) {
    this.random = random;
    this.windows = windows;
    Map<String, Content> tables = new TreeMap<>();
    while (tablesMade < 3) {
      tables.put("t" + tablesMade++, new Content(0, List.of("1\t1", "2\t2", "3\t3")));
    }
    histories.put(lineage, new ArrayList<>(List.of(new Transaction(List.of(), tables))));
  }

  static Table describe(String id, int shape) {
    List<Table.Column> columns =
        List.of(
            new Table.Column(1, "k", "text", true), new Table.Column(2, "v" + shape, "text", true));
    Table plain = Table.plain(id, "s", id, columns, List.of(), "f");
    String family = id.equals("t1") ? "t0" : id;
    return new Table(id, "s", id, columns, List.of(), "f", family, plain.details());
  }

  int head() {
    return histories.get(lineage).size() - 1;
  }

  Transaction at(String onLineage, long position) {
    return histories.get(onLineage).get((int) position);
  }

  Map<String, Content> now() {
    return at(lineage, head()).after();
  }

  void write() {
    Map<String, Content> tables = new TreeMap<>(now());
    List<Event> events = new ArrayList<>();
    for (int left = 1 + random.nextInt(random.nextInt(8) == 0 ? 40 : 4); left > 0; left--) {
      String id = List.copyOf(tables.keySet()).get(random.nextInt(tables.size()));
      if (!windows && random.nextInt(25) == 0) {
        alter(tables, id, events);
      } else {
        change(tables, id, events);
      }
    }
    histories.get(lineage).add(new Transaction(events, tables));
  }

  private void change(Map<String, Content> tables, String id, List<Event> events) {
    Content content = tables.get(id);
    List<String> rows = new ArrayList<>(content.rows());
    String key = random.nextInt(8) + "\t";
    Optional<String> old = rows.stream().filter(row -> row.startsWith(key)).findFirst();
    if (old.isPresent() && (windows || random.nextInt(3) > 0)) {
      rows.remove(old.get());
      events.add(new Event(Kind.DELETE, id, content.shape(), old.get()));
    }
    if (random.nextInt(3) > 0) {
      String row = key + random.nextInt(3);
      rows.add(row);
      events.add(new Event(Kind.INSERT, id, content.shape(), row));
    }
    tables.put(id, new Content(content.shape(), rows.stream().sorted().toList()));
  }

  private void alter(Map<String, Content> tables, String chosen, List<Event> events) {
    Kind kind =
        List.of(Kind.TRUNCATE, Kind.REWRITE, Kind.RESHAPE, Kind.CREATE, Kind.DROP)
            .get(random.nextInt(5));
    if (kind == Kind.DROP && tables.size() == 1) {
      return;
    }
    String id = kind == Kind.CREATE ? "t" + tablesMade++ : chosen;
    Content old = tables.get(chosen);
    Content content =
        switch (kind) {
          case TRUNCATE -> new Content(old.shape(), List.of());
          case REWRITE ->
              new Content(
                  old.shape() + 1, old.rows().stream().map(row -> row + "r").sorted().toList());
          case RESHAPE -> new Content(old.shape() + 1, old.rows());
          default -> new Content(0, List.of());
        };
    tables.put(id, content);
    if (kind == Kind.DROP) {
      tables.remove(id);
    }
    events.add(new Event(kind, id, content.shape(), ""));
  }

  /** Goes back to an earlier state, on a new lineage: a restore, or the promotion of a standby. */
  void fork() {
    int position = Math.max(0, head() - random.nextInt(4));
    ancestors.put(lineage, Position.counter(position));
    ancestors.replaceAll((old, shared) -> Position.min(shared, Position.counter(position)));
    List<Transaction> shared = new ArrayList<>(histories.get(lineage).subList(0, position + 1));
    lineage = Integer.toString(histories.size());
    histories.put(lineage, shared);
    released = Math.min(released, position);
    if (random.nextBoolean()) {
      epoch = null;
    }
  }
}
