package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.debezium.DebeziumEncoder;
import io.tailrace.core.debezium.DebeziumOptions;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Change.Operation;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** In Debezium's format deletes are sent at once, and so fall between the slices of a backfill. */
class DebeziumBackfillTest {
  private static final int KEYS = 300;
  private static final String PADDING = "x".repeat(1000);

  private final Table table = ScriptedSource.table("t", "t");
  private final Layout layout = table.layout();
  private final ScriptedSource source = new ScriptedSource(List.of(table));
  private final Set<String> rows = new HashSet<>(Set.of("first"));
  private final Set<String> downstream = new HashSet<>();
  private int inserts;
  private boolean ended;

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void aConsumerEndsWithTheSourcesRows(long seed) {
    Random random = new Random(seed);
    LifeCycle lifeCycle =
        SimulatedTask.withoutThreads(
            source,
            new SourceOffset(
                "epoch", "lineage", Position.counter(0), Map.of(), Map.of(), false, Map.of()),
            new DebeziumEncoder(
                new DebeziumOptions("shop", "tailrace", "db", false, false),
                InstantSource.system(),
                (record, weight) -> consume(record),
                null));
    lifeCycle.step();
    write(random, 2000);

    int slices = 0;
    for (int step = 0; !ended; step++) {
      assertThat(step).as("steps").isLessThan(100);
      write(random, 50);
      int before = inserts;
      lifeCycle.step();
      slices += inserts > before ? 1 : 0;
    }

    assertThat(slices).isGreaterThan(2);
    assertThat(downstream).isEqualTo(rows);
  }

  private void write(Random random, int changes) {
    for (int i = 0; i < changes; i++) {
      String key = random.nextInt(KEYS) + PADDING;
      String other = random.nextInt(KEYS) + PADDING;
      Change change;
      if (rows.add(key)) {
        change = Change.of(Operation.INSERT, layout, Row.of(key));
      } else {
        change =
            rows.add(other)
                ? new Change(Operation.UPDATE, layout, Row.of(other), Row.of(key))
                : Change.of(Operation.DELETE, layout, Row.of(key));
        rows.remove(key);
      }
      source.commit(List.of(change));
    }
  }

  private void consume(SourceRecord record) {
    ended = SourceOffset.fromMap(record.sourceOffset()).streaming().containsKey(table.id());
    if (record.topic().equals("shop.public.t")) {
      String key = ((Struct) record.key()).getString("id");
      String op = ((Struct) record.value()).getString("op");
      if (op.equals("d")) {
        downstream.remove(key);
      } else {
        downstream.add(key);
        inserts += op.equals("c") ? 1 : 0;
      }
    }
  }
}
