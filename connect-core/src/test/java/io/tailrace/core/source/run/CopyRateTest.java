package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Chunk;
import io.tailrace.core.source.api.Rows;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** {@code copy.max.bytes.per.second}, on tables that never end. */
class CopyRateTest {
  private static final long RATE = 10_000;
  private static final int CHUNK = 1000;

  private final Table table = ScriptedSource.table("a", "a");
  private final RecordingEncoder log = new RecordingEncoder();
  private final ScriptedSource source =
      new ScriptedSource(List.of(table, ScriptedSource.table("b", "b"))) {
        @Override
        public Chunk scan(String id, String cursor) {
          return new Endless();
        }
      };
  private Instant now = Instant.EPOCH;
  private long read;
  private long askedSize;

  @Test
  void allTablesAndThreadsShareTheLimit() {
    SimulatedTask task = task(RATE);

    assertThat(readIn(task, 60)).isBetween(57 * RATE, 62 * RATE);
  }

  @Test
  void aPauseEarnsNoBurst() {
    SimulatedTask task = task(RATE);
    readIn(task, 5);
    now = now.plusSeconds(3600);

    assertThat(readIn(task, 5)).isBetween(4 * RATE, 7 * RATE);
  }

  @Test
  void changesAreNotHeldUp() {
    SimulatedTask task = task(1);
    readIn(task, 1);
    source.commit(List.of(Change.of(Change.Operation.INSERT, table.layout(), Row.of("new"))));

    assertThat(readIn(task, 1)).isZero();
    assertThat(log.written(Entry.Write.class)).hasSize(1);
  }

  @Test
  void zeroIsNoLimit() {
    assertThat(readIn(task(0), 1)).isGreaterThan(5 * RATE);
  }

  @Test
  void manyThreadsGetSmallerChunks() {
    readIn(SimulatedTask.of(source, Map.of("copy.threads", "32"), () -> now, log), 1);

    assertThat(32 * askedSize).isBetween(1L, 16L << 20);
  }

  private SimulatedTask task(long rate) {
    return SimulatedTask.of(
        source, Map.of("copy.max.bytes.per.second", Long.toString(rate)), () -> now, log);
  }

  private long readIn(SimulatedTask task, int seconds) {
    long before = read;
    for (Instant end = now.plusSeconds(seconds); now.isBefore(end); now = now.plusMillis(10)) {
      task.lifeCycle.step();
      task.takeJobs().forEach(Runnable::run);
    }
    return read - before;
  }

  private final class Endless implements Chunk {
    @Override
    public String cursor() {
      return "";
    }

    @Override
    public Optional<Chunk> next() {
      return Optional.of(new Endless());
    }

    @Override
    public Result read(Request request, Rows out) {
      out.add(request.table().layout(), Row.of("x".repeat(CHUNK - 1)));
      read += CHUNK;
      askedSize = request.size();
      return new Result(null, null, null);
    }
  }
}
