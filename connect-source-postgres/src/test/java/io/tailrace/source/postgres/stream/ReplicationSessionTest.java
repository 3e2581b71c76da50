package io.tailrace.source.postgres.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import io.tailrace.core.source.api.SourceMetrics;
import io.tailrace.core.spool.Spool;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.source.postgres.config.PostgresSettings;
import io.tailrace.source.postgres.ddl.watch.CrashGuard;
import io.tailrace.source.postgres.setup.ConnectorRegistry;
import io.tailrace.source.postgres.setup.WarningLog;
import io.tailrace.source.postgres.slot.SlotCheckpoint;
import io.tailrace.source.postgres.snapshot.StreamedCommits;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReplicationSessionTest {
  private static final int ROUNDS = 100;

  @AutoClose private final TestDatabase database = TestServer.shared().createDatabase();

  /** A head that is not flushed is never streamed, and the copy that waits for it never ends. */
  @Test
  void aHeadIsFlushedThoughAnAcknowledgementRunsBesideIt(@TempDir Path folder) throws Exception {
    ReplicationSession session = session(folder);
    try {
      session.connect();
      String epoch = session.openFirst().epoch();
      for (int round = 0; round < ROUNDS; round++) {
        Position reached = session.head();
        FutureTask<Position> acknowledgement =
            new FutureTask<>(
                () -> {
                  session.acknowledge(offset(epoch, reached));
                  return reached;
                });
        new Thread(acknowledgement).start();
        while (!acknowledgement.isDone()) {
          session.head();
        }
        acknowledgement.get();

        Position head = session.head();

        assertThat(Position.parse(database.queryOne("SELECT pg_current_wal_flush_lsn()")))
            .as("round %d", round)
            .isGreaterThan(head);
      }
    } finally {
      session.close();
    }
  }

  @Test
  void anAbandonedTaskCannotTurnTheCheckpointBack(@TempDir Path folder) throws SQLException {
    ReplicationSession session = session(folder);
    try (Connection abandoned = database.connect()) {
      session.connect();
      String epoch = session.openFirst().epoch();
      SourceOffset old = offset(epoch, session.head());
      SourceOffset latest = offset(epoch, session.head());
      session.acknowledge(latest);

      String slot = PostgresSettings.of(config()).catalog().slot();
      ConnectorRegistry.record(abandoned, slot, SlotCheckpoint.of(epoch, old));
      ConnectorRegistry.record(
          abandoned, slot, SlotCheckpoint.of("earlier", offset("earlier", session.head())));

      assertThat(ConnectorRegistry.checkpoint(abandoned, slot).orElseThrow().successorOf(old))
          .contains(latest);
    } finally {
      session.close();
    }
  }

  private Map<String, String> config() {
    Map<String, String> config = new HashMap<>(database.connectionConfig());
    config.put("topic.prefix", database.name());
    return config;
  }

  private ReplicationSession session(Path folder) {
    return new ReplicationSession(
        PostgresSettings.of(config()),
        new SourceMetrics(new Spool(folder, 0)),
        new WarningLog(),
        new CrashGuard(),
        new StreamedCommits());
  }

  private static SourceOffset offset(String epoch, Position position) {
    return new SourceOffset(epoch, "lineage", position, Map.of(), Map.of(), false, Map.of());
  }
}
