package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.Entry;
import io.tailrace.core.log.EntryReader;
import io.tailrace.core.log.Frame;
import io.tailrace.core.log.LogEncoder;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Two partitions with a backlog of buffered changes end their snapshots beside a third table. */
class BackfillTest {
  private static final int FRAME_LIMIT = 10_000;
  private static final int ROW_LENGTH = 100;
  private static final int ROWS_PER_TRANSACTION = 7;
  private static final int BACKLOG_TRANSACTIONS = 300;

  private final Table left = ScriptedSource.table("left", "parent");
  private final Table right = ScriptedSource.table("right", "parent");
  private final Table other = ScriptedSource.table("other", "other");
  private final ScriptedSource source = new ScriptedSource(List.of(left, right, other));
  private final EntryReader reader = new EntryReader();
  private final List<Entry> log = new ArrayList<>();
  private final List<Change> written = new ArrayList<>();
  private final LifeCycle lifeCycle =
      SimulatedTask.withoutThreads(
          source,
          new SourceOffset(
              "epoch",
              "lineage",
              Position.counter(0),
              null,
              Map.of(other.id(), other.fingerprint()),
              Map.of()),
          new LogEncoder("log", FRAME_LIMIT, (record, weight) -> read(record)));

  @BeforeEach
  void bufferABacklog() {
    lifeCycle.step();
    writeToPartitions(BACKLOG_TRANSACTIONS);
  }

  @Test
  void theOtherTablesTransactionsPassBetweenSlices() {
    stepUntilTheEnd(0);

    int sinceOther = 0;
    for (Entry entry : log) {
      if (entry instanceof Entry.BackfillWrite) {
        assertThat(++sinceOther).isLessThan(FRAME_LIMIT / ROW_LENGTH + ROWS_PER_TRANSACTION);
      } else if (entry instanceof Entry.Write) {
        sinceOther = 0;
      }
    }
    assertEachChangeCameOnceAndInOrder();
  }

  @Test
  void itEndsWhileMoreThanASliceIsWrittenInEachStep() {
    stepUntilTheEnd(3 * FRAME_LIMIT / ROW_LENGTH / ROWS_PER_TRANSACTION);

    assertThat(log)
        .filteredOn(Entry.SnapshotEnd.class::isInstance)
        .containsExactly(new Entry.SnapshotEnd(List.of(left, right), source.head()));
    assertEachChangeCameOnceAndInOrder();
  }

  /** In Debezium's format, events are numbered within their transaction. */
  @Test
  void nothingComesBetweenTheChangesOfOneTransaction() {
    stepUntilTheEnd(1);

    int backfilled = 0;
    for (Entry entry : log) {
      if (entry instanceof Entry.BackfillWrite) {
        backfilled++;
      } else {
        assertThat(backfilled % ROWS_PER_TRANSACTION).isZero();
      }
    }
    assertThat(backfilled).isEqualTo(written.size());
  }

  private void stepUntilTheEnd(int transactionsPerStep) {
    for (int step = 0; log.stream().noneMatch(Entry.SnapshotEnd.class::isInstance); step++) {
      assertThat(step).as("steps").isLessThan(100);
      source.commit(List.of(Change.of(Change.Operation.INSERT, other.layout(), Row.of("x"))));
      writeToPartitions(transactionsPerStep);
      Duration wait = lifeCycle.step();
      if (log.stream().anyMatch(Entry.BackfillWrite.class::isInstance)) {
        assertThat(wait).as("the wait between slices").isZero();
      }
    }
  }

  private void writeToPartitions(int transactions) {
    List<Layout> layouts = List.of(left.layout(), right.layout());
    for (int i = 0; i < transactions; i++) {
      Layout layout = layouts.get(i % 2);
      List<Change> transaction =
          IntStream.range(written.size(), written.size() + ROWS_PER_TRANSACTION)
              .mapToObj(number -> Row.of(Integer.toString(number) + "x".repeat(ROW_LENGTH)))
              .map(row -> Change.of(Change.Operation.INSERT, layout, row))
              .toList();
      written.addAll(transaction);
      source.commit(transaction);
    }
  }

  private void assertEachChangeCameOnceAndInOrder() {
    for (Layout layout : List.of(left.layout(), right.layout())) {
      assertThat(
              log.stream()
                  .filter(Entry.BackfillWrite.class::isInstance)
                  .map(entry -> ((Entry.BackfillWrite) entry).change())
                  .filter(change -> change.layout().equals(layout))
                  .toList())
          .isEqualTo(written.stream().filter(change -> change.layout().equals(layout)).toList());
    }
  }

  private void read(SourceRecord record) {
    reader.add(Frame.from(record.value()).body());
    for (Entry entry = reader.next(); entry != null; entry = reader.next()) {
      log.add(entry);
    }
  }
}
