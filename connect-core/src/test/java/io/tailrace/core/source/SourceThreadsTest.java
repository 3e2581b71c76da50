package io.tailrace.core.source;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.core.source.api.SourceMetrics;
import io.tailrace.core.source.run.ScriptedSource;
import io.tailrace.core.spool.Spool;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** An {@link Error} fails the task, on whichever of its threads it is thrown. */
@Timeout(20)
class SourceThreadsTest {
  private static final List<Table> TABLES =
      List.of(Table.plain("1", "public", "t", List.of(), List.of(), "shape"));
  private static final SourceOffset STORED =
      new SourceOffset(
          "epoch", "lineage", Position.counter(0), Map.of(), Map.of(), false, Map.of());

  private final Error error = new NoClassDefFoundError("a class of the driver");

  @Test
  void whileTheStreamIsRead() {
    assertFails(
        new ScriptedSource(TABLES) {
          @Override
          public Duration read(Feed feed) {
            throw error;
          }
        });
  }

  @Test
  void whileASnapshotIsTaken() {
    assertFails(
        new ScriptedSource(TABLES) {
          @Override
          public Snapshot snapshot(Set<String> ids) {
            throw error;
          }
        });
  }

  @Test
  void whileAnOffsetIsAcknowledged() {
    assertFails(
        new ScriptedSource(TABLES) {
          @Override
          public void acknowledge(SourceOffset stored) {
            throw error;
          }
        });
  }

  private void assertFails(Source source) {
    SourceConfig config =
        new SourceConfig(
            SourceConfig.definition("", SourceConfig.OnPositionLost.FAIL),
            Map.of("topic.prefix", "log", "connection.url", "url"));
    Spool spool = config.newSpool();
    SourceThreads threads =
        new SourceThreads(
            source, new SourceContext(config, spool, new SourceMetrics(spool)), () -> STORED, null);
    threads.start();
    try {
      assertThatThrownBy(
              () -> {
                while (true) {
                  threads.committed();
                  threads.poll(Duration.ofMillis(10));
                }
              })
          .hasRootCauseMessage(error.getMessage());
    } finally {
      threads.stop();
    }
  }
}
