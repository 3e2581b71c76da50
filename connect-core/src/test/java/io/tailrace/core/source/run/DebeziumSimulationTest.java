package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.debezium.DebeziumEncoder;
import io.tailrace.core.debezium.DebeziumNames;
import io.tailrace.core.debezium.DebeziumOptions;
import io.tailrace.core.source.api.SourceConfig;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/**
 * In Debezium's format a reader applies rows and changes in the order of writing, and must end with
 * the source's rows. The properties are those of {@link SimulationTest}.
 */
class DebeziumSimulationTest {
  @Test
  void aReaderEndsWithTheSourcesRows() {
    Long only = Long.getLong("seed");
    LongStream seeds =
        only == null ? LongStream.range(0, Long.getLong("schedules", 400)) : LongStream.of(only);
    seeds.forEach(
        seed -> {
          try {
            new Pipeline(new Conditions(seed)).play();
          } catch (AssertionError | RuntimeException e) {
            throw new AssertionError(
                "The schedule failed; repeat it with -Dseed=" + seed + ": " + e, e);
          }
        });
  }

  private static final class Pipeline {
    private final Conditions conditions;
    private final SimulatedDatabase database;
    private final SimulatedTopic topic = new SimulatedTopic(1);

    /** Otherwise a restart repeats events, and a repeated change of key loses unsent values. */
    private final boolean exactlyOnce;

    private SimulatedTask task;
    private @Nullable Map<String, ?> stored;
    private Instant now = Instant.EPOCH;
    private int resyncs;

    Pipeline(Conditions conditions) {
      this.conditions = conditions;
      conditions.exactOneIn = 0;
      conditions.hazards.clear();
      exactlyOnce = conditions.oneIn(2);
      database = new SimulatedDatabase(conditions);
      start();
    }

    void play() {
      // Only an offset tells a source which deletes a reader has yet to hear of.
      while (stored == null) {
        task.lifeCycle.step();
        store();
      }
      for (int i = 0; i < 300; i++) {
        step();
      }
      conditions.calm = true;
      database.complete();
      for (int idle = 0, round = 0; idle < 15 && round < 1000; round++) {
        int before = topic.log().size();
        now = now.plusSeconds(20);
        task.lifeCycle.step();
        boolean worked = task.runAJob(conditions.random);
        store();
        idle = worked || topic.log().size() > before ? 0 : idle + 1;
      }
      Map<String, Map<String, List<String>>> read = read();
      database
          .now()
          .forEach(
              (table, heap) ->
                  assertThat(read.getOrDefault(table, Map.of()).values())
                      .as(table)
                      .containsExactlyElementsOf(
                          heap.content().rows().stream()
                              .map(row -> compared(List.of(row.split("\t", -1))))
                              .toList()));
    }

    private void step() {
      now = now.plusMillis(conditions.random.nextInt(1500));
      switch (conditions.random.nextInt(12)) {
        case 0, 1 -> database.write();
        case 2, 3, 4, 5 -> task.lifeCycle.step();
        case 6, 7, 8 -> task.runAJob(conditions.random);
        case 9 -> store();
        case 10 -> task.producer.land(0, 1 + conditions.random.nextInt(12), false);
        default -> {
          if (conditions.oneIn(conditions.serverCrashOneIn / 10)) {
            database.crash();
          }
        }
      }
      if (conditions.oneIn(conditions.restartOneIn)) {
        if (exactlyOnce) {
          store();
        }
        resyncs += conditions.oneIn(4) ? 1 : 0;
        start();
      }
    }

    private void store() {
      task.producer.deliverAll();
      stored = task.producer.acknowledged == null ? stored : task.producer.acknowledged;
    }

    private void start() {
      SourceConfig config =
          SimulatedTask.config(
              Map.of(
                  "output.format", "debezium",
                  "resync.id", Integer.toString(resyncs),
                  "resync.tables", "s.t0"));
      DebeziumOptions options = new DebeziumOptions("log", "tailrace", "db", false, false);
      task =
          new SimulatedTask(
              new SimulatedSource(database, Set.of(), conditions),
              config,
              stored,
              () -> now,
              new SimulatedProducer(topic, conditions),
              out -> new DebeziumEncoder(options, () -> now, out, null, config.newSpool()));
    }

    /** The rows by table and key. */
    private Map<String, Map<String, List<String>>> read() {
      Map<String, Map<String, List<String>>> tables = new HashMap<>();
      List<String> deleted = null;
      for (Object value : topic.log()) {
        Struct event = (Struct) value;
        if (event.schema().field("op") == null) {
          continue;
        }
        Map<String, List<String>> rows =
            tables.computeIfAbsent(
                event.getStruct("source").getString("table"), table -> new TreeMap<>());
        switch (event.getString("op")) {
          case "t" -> rows.clear();
          case "d" -> deleted = rows.remove(event.getStruct("before").getString("k"));
          default -> {
            Struct after = event.getStruct("after");
            String key = after.getString("k");
            String large = after.getString("large");
            if (event.get(DebeziumNames.UNCHANGED) != null) {
              // A create lacks a value only as the second half of a change of key.
              List<String> old = event.getString("op").equals("c") ? deleted : rows.get(key);
              large = old == null ? "lost" : old.get(old.size() - 1);
            }
            String small = (String) after.get(after.schema().fields().get(1));
            rows.put(key, compared(List.of(key, small, large)));
          }
        }
      }
      return tables;
    }

    private List<String> compared(List<String> values) {
      return values.subList(0, exactlyOnce ? 3 : 2);
    }
  }
}
