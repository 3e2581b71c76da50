package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.Origin;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.api.SourceConfig;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** A source that can tell only after some reading whether its position is lost. */
class LateLossTest {
  private final Doubtful source = new Doubtful();
  private final SourceConfig config =
      new SourceConfig(
          SourceConfig.definition("", SourceConfig.OnPositionLost.FAIL),
          Map.of("topic.prefix", "log", "connection.url", "url", "resync.id", "1"));
  private final SourceOffset stored =
      new SourceOffset(
          "epoch", "lineage", Position.counter(1), Map.of(), Map.of(), false, Map.of());
  private final SimulatedTask task =
      SimulatedTask.of(source, config, stored.toMap(), InstantSource.system());

  @Test
  void aResyncOfAllTablesIsNotTakenUpUntilThePositionIsConfirmed() {
    assertThat(RunPlan.asksForResync(config, step(task))).isTrue();
    source.confirmed = true;
    assertThat(RunPlan.asksForResync(config, step(task))).isFalse();
  }

  @Test
  void norWhileTheBacklogMayStillProveUnreadable() {
    source.confirmed = true;
    source.tables = List.of(Table.plain("1", "public", "t", List.of(), List.of(), "shape"));
    assertThat(RunPlan.asksForResync(config, step(task))).isTrue();
  }

  private static SourceOffset step(SimulatedTask task) {
    task.lifeCycle.step();
    task.producer.deliverAll();
    return SourceOffset.fromMap(task.producer.acknowledged);
  }

  private static final class Doubtful extends ScriptedSource {
    boolean confirmed;
    List<Table> tables = List.of();

    Doubtful() {
      super(List.of());
    }

    @Override
    public Origin open(SourceOffset from) {
      return new Origin(from.lineage(), Map.of(), null, from.position(), null, List.copyOf(tables));
    }

    @Override
    public Duration read(Feed feed) {
      return Duration.ZERO;
    }

    @Override
    public boolean hasConfirmedPosition() {
      return confirmed;
    }

    @Override
    public Snapshot snapshot(Set<String> tables) {
      throw new AssertionError("No test runs the jobs");
    }

    @Override
    public Position head() {
      return Position.counter(1);
    }
  }
}
