package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.tailrace.core.debezium.DebeziumEncoder;
import io.tailrace.core.debezium.DebeziumOptions;
import io.tailrace.core.log.Encoder;
import io.tailrace.core.log.FrameCutter;
import io.tailrace.core.log.LogEncoder;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.SourceConfig.OutputFormat;
import java.lang.management.ManagementFactory;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The cost of a first snapshot per table must not depend on how many tables there are. */
class ManyTablesTest {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  /** Unlike time, allocated bytes count the same work alike on a busy machine. */
  @ParameterizedTest
  @EnumSource
  void eightTimesTheTablesAllocateNoMorePerTable(OutputFormat format) {
    snapshot(10, format); // Loads the classes.

    long few = allocatedPerTable(250, format);
    long many = allocatedPerTable(2000, format);

    assertThat(many).isLessThan(few * 5 / 4);
  }

  @ParameterizedTest
  @EnumSource
  void anOffsetThatIsReadLateListsNoTableWhoseRowsFollowIt(OutputFormat format) {
    List<Integer> listed =
        snapshot(100, format).stream().map(ManyTablesTest::listedTables).toList();

    assertThat(listed).isSorted().startsWith(0).endsWith(100);
    assertThat(new HashSet<>(listed)).hasSizeGreaterThan(20);
  }

  private static long allocatedPerTable(int tables, OutputFormat format) {
    long before = THREADS.getCurrentThreadAllocatedBytes();
    List<SourceRecord> records = snapshot(tables, format);
    // With exactly-once support, Connect keeps the records in a hash map.
    assertThat(new HashSet<>(records).size()).isEqualTo(records.size());
    assertThat(listedTables(records.get(records.size() - 1))).isEqualTo(tables);
    return (THREADS.getCurrentThreadAllocatedBytes() - before) / tables;
  }

  private static int listedTables(SourceRecord record) {
    return SourceOffset.fromMap(record.sourceOffset()).streaming().size();
  }

  private static List<SourceRecord> snapshot(int count, OutputFormat format) {
    List<Table> tables =
        IntStream.range(0, count).mapToObj(i -> ScriptedSource.table("t" + i, "t" + i)).toList();
    List<SourceRecord> records = new ArrayList<>();
    LifeCycle lifeCycle =
        SimulatedTask.withoutThreads(
            new ScriptedSource(tables),
            null,
            encoder(format, (record, weight) -> records.add(record)));
    for (int step = 0; step < count; step++) {
      lifeCycle.step();
    }
    return records;
  }

  private static Encoder encoder(OutputFormat format, Encoder.Output out) {
    return switch (format) {
      case LOG -> new LogEncoder("log", 1, FrameCutter.MOST_BYTES, out);
      case DEBEZIUM ->
          new DebeziumEncoder(
              new DebeziumOptions("log", "tailrace", "db", true, false),
              InstantSource.system(),
              out,
              null,
              SimulatedTask.config(Map.of()).newSpool());
    };
  }
}
