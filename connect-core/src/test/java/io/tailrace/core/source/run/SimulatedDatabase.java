package io.tailrace.core.source.run;

import io.tailrace.core.model.Change;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A stand-in source database that remembers every state it has had, on every lineage. A commit
 * becomes durable and visible some time after it is made, in either order.
 */
final class SimulatedDatabase {
  /**
   * A table as it is stored.
   *
   * @param file changes whenever rows move without a change in the stream
   * @param places where the row of each key lies in the file
   */
  record Heap(Table table, Content content, int file, Map<Character, Integer> places) {}

  enum Kind {
    CHANGE,
    TRUNCATE,
    REWRITE,
    VACUUM_FULL,
    RENAME_COLUMN,
    ADD_OR_DROP_COLUMN,
    /** To a type with the same values, so that nothing is rewritten. */
    CHANGE_TYPE,
    CREATE,
    DROP
  }

  record Event(Kind kind, Table table, @Nullable Change change) {}

  /** A transaction's place in the history is its position. */
  record Transaction(List<Event> events, Map<String, Heap> after) {}

  final Map<String, Position> ancestors = new HashMap<>();
  String lineage = "0";
  @Nullable String epoch;
  int released;

  /** Counts the server's crashes. */
  int life;

  /** The stream can be read up to here. */
  int durable;

  private int visible;
  private final Conditions conditions;
  private final Random random;
  private final Workload workload;
  private final Map<String, List<Transaction>> histories = new HashMap<>();

  SimulatedDatabase(Conditions conditions) {
    this.conditions = conditions;
    random = conditions.random;
    workload = new Workload(conditions);
    histories.put(lineage, new ArrayList<>(List.of(workload.first())));
  }

  int head() {
    return histories.get(lineage).size() - 1;
  }

  Transaction at(String onLineage, long position) {
    return histories.get(onLineage).get((int) position);
  }

  Map<String, Heap> now() {
    return at(lineage, head()).after();
  }

  /** What a query sees. */
  Map<String, Heap> visible() {
    return at(lineage, visible).after();
  }

  void write() {
    Transaction transaction = workload.next(new TreeMap<>(now()));
    histories.get(lineage).add(transaction);
    if (transaction.events().stream().anyMatch(event -> event.kind() != Kind.CHANGE)) {
      complete();
    }
    if (conditions.oneIn(conditions.durableAtOnceOneIn)) {
      flush();
    }
    if (conditions.oneIn(conditions.visibleAtOnceOneIn)) {
      visible = head();
    }
  }

  void flush() {
    durable = head();
  }

  /** A head that no crash can take back. */
  Position durableHead() {
    flush();
    return Position.counter(durable);
  }

  /** Makes every commit durable and visible. */
  void complete() {
    flush();
    visible = head();
  }

  void awaitVisible(long position) {
    conditions.reachIf(position > visible, Situation.READ_THAT_WAITS_FOR_VISIBILITY);
    // A job of a run that has ended may name a position of another lineage.
    visible = Math.max(visible, Math.min(head(), (int) position));
  }

  /** Loses the commits that were not durable, though queries may have seen them. */
  void crash() {
    conditions.reachIf(visible > durable, Situation.LOST_COMMIT);
    for (int position = durable + 1; position <= head(); position++) {
      histories
          .get(lineage)
          .set(position, new Transaction(List.of(), at(lineage, durable).after()));
    }
    life++;
    complete();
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
    complete();
    if (random.nextBoolean()) {
      epoch = null;
    }
  }
}
