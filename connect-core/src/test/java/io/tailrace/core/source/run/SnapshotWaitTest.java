package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.Entry;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The log says what a slow snapshot is waiting for: once for each cause, and when that is over. */
class SnapshotWaitTest {
  private final RecordingEncoder log = new RecordingEncoder();
  private Instant now = Instant.EPOCH;
  private String obstacle = "process 7";
  private int questions;
  private final SimulatedTask task =
      SimulatedTask.of(
          new ScriptedSource(List.of(ScriptedSource.table("t", "t"))) {
            @Override
            public Optional<String> obstacle() {
              questions++;
              return Optional.of(obstacle);
            }
          },
          Map.of(),
          () -> now,
          log);

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aSnapshotOrAChunkThatTakesLongNamesItsObstacle(boolean inAChunk) {
    task.lifeCycle.step();
    if (inAChunk) {
      task.takeJobs().forEach(Runnable::run);
      task.lifeCycle.step();
    }
    List<Runnable> held = task.takeJobs();
    assertThat(held).hasSize(1);

    runFor(1);
    assertThat(questions).isZero();
    runFor(20);
    assertThat(questions).isBetween(2, 21);
    obstacle = "process 8";
    runFor(20);
    held.forEach(Runnable::run);
    runFor(20);

    List<Entry.SnapshotWait> waits = log.written(Entry.SnapshotWait.class);
    Map<String, String> tables = Map.of("t", "public.t");
    assertThat(waits)
        .hasSize(3)
        .startsWith(
            new Entry.SnapshotWait(tables, "process 7"),
            new Entry.SnapshotWait(tables, "process 8"));
    assertThat(waits.get(2).tables()).isEmpty();
    assertThat(log.written(Entry.SnapshotEnd.class)).hasSize(1);
  }

  private void runFor(int seconds) {
    for (Instant end = now.plusSeconds(seconds); now.isBefore(end); now = now.plusMillis(100)) {
      task.lifeCycle.step();
      task.takeJobs().forEach(Runnable::run);
    }
  }
}
