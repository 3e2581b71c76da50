package io.tailrace.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import io.tailrace.core.source.api.SourceMetrics;
import io.tailrace.core.spool.Spool;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.source.postgres.catalog.CrashGuard;
import io.tailrace.source.postgres.catalog.Ledger;
import io.tailrace.source.postgres.catalog.Warnings;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AttachmentTest {
  private static final int ROUNDS = 100;

  @AutoClose private final TestDatabase database = TestServer.shared().createDatabase();

  /** A head that is not flushed is never streamed, and the copy that waits for it never ends. */
  @Test
  void aHeadIsFlushedThoughAnAcknowledgementRunsBesideIt(@TempDir Path folder) throws Exception {
    Attachment attachment = attachment(folder);
    try {
      attachment.connect();
      String epoch = attachment.openFirst().epoch();
      for (int round = 0; round < ROUNDS; round++) {
        Position reached = attachment.head();
        FutureTask<Position> acknowledgement =
            new FutureTask<>(
                () -> {
                  attachment.acknowledge(offset(epoch, reached));
                  return reached;
                });
        new Thread(acknowledgement).start();
        while (!acknowledgement.isDone()) {
          attachment.head();
        }
        acknowledgement.get();

        Position head = attachment.head();

        assertThat(Position.parse(database.queryOne("SELECT pg_current_wal_flush_lsn()")))
            .as("round %d", round)
            .isGreaterThan(head);
      }
    } finally {
      attachment.close();
    }
  }

  @Test
  void anAbandonedTaskCannotTurnTheLedgerBack(@TempDir Path folder) throws SQLException {
    Attachment attachment = attachment(folder);
    try (Connection abandoned = database.connect()) {
      attachment.connect();
      String epoch = attachment.openFirst().epoch();
      SourceOffset old = offset(epoch, attachment.head());
      SourceOffset latest = offset(epoch, attachment.head());
      attachment.acknowledge(latest);

      attachment.catalog().record(abandoned, Ledger.of(epoch, old));
      attachment
          .catalog()
          .record(abandoned, Ledger.of("earlier", offset("earlier", attachment.head())));

      assertThat(attachment.catalog().ledger(abandoned).orElseThrow().successorOf(old))
          .contains(latest);
    } finally {
      attachment.close();
    }
  }

  private Attachment attachment(Path folder) {
    Map<String, String> config = new HashMap<>(database.connectionConfig());
    config.put("topic.prefix", database.name());
    return new Attachment(
        PostgresSettings.of(config),
        new SourceMetrics(new Spool(folder, 0)),
        new Warnings(),
        new CrashGuard());
  }

  private static SourceOffset offset(String epoch, Position position) {
    return new SourceOffset(epoch, "lineage", position, null, Map.of(), Map.of());
  }
}
