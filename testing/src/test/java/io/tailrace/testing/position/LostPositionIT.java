package io.tailrace.testing.position;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.OwnServer;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Positions;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One pipeline loses its position in every way. Each time it must say how, and then recover. */
class LostPositionIT {
  private static final String ROWS = "SELECT * FROM item ORDER BY id";

  @TempDir private static Path folder;
  private static OwnServer server;
  private static Pipeline pipeline;
  private static TestDatabase source;
  private static String slot;

  @BeforeAll
  static void start() {
    server = new OwnServer(folder.resolve("source"), Map.of("max_slot_wal_keep_size", "64MB"));
    source = server.createDatabase();
    source.execute(
        "CREATE TABLE item (id serial PRIMARY KEY, price float8 DEFAULT random())",
        "INSERT INTO item SELECT FROM generate_series(1, 100)");
    pipeline = Pipeline.postgres(Servers.worker(), source, Servers.targets().createDatabase());
    slot = "tailrace_" + pipeline.topic();
    pipeline.start().awaitEqual();
  }

  @AfterAll
  static void end() {
    try (OwnServer closedLast = server) {
      pipeline.close();
    }
  }

  @BeforeEach
  void settle() {
    Positions.awaitSettled(pipeline);
  }

  @Test
  void aDroppedSlot() {
    halt();
    change();
    source.query("SELECT pg_drop_replication_slot(?)", slot);

    expectLoss("the replication slot " + slot + " was dropped");
  }

  @Test
  void aRecreatedSlot() {
    halt();
    change();
    source.query("SELECT pg_drop_replication_slot(?)", slot);
    source.query("SELECT pg_create_logical_replication_slot(?, 'pgoutput')", slot);

    expectLoss("the replication slot " + slot + " was recreated");
  }

  @Test
  void anInvalidatedSlot() {
    halt();
    for (int segment = 0; segment < 7; segment++) {
      change();
      source.execute("SELECT pg_switch_wal()");
    }
    source.execute("CHECKPOINT");

    expectLoss("invalidated the replication slot " + slot);
  }

  @Test
  void aRestoredSource() throws IOException {
    Path backup = backUpAndMoveOn();
    server.restoreFrom(backup);

    expectLoss("the source was restored to a state before");
  }

  /** Its WAL has passed the offset again, on the same timeline, and the slot looks sound. */
  @Test
  void aRestoredSourceThatHasBeenBusySince() throws IOException {
    Path backup = backUpAndMoveOn();
    server.restoreFrom(backup);
    source.execute("SELECT pg_switch_wal()");
    change();

    expectLoss("the source was restored to a state before");
  }

  @Test
  void aSourceThatWasRecoveredToAnEarlierPoint() throws IOException {
    Path backup = backUpAndMoveOn();
    Files.createFile(backup.resolve("standby.signal"));
    server.restoreFrom(backup);
    source.execute("SELECT pg_promote()", "SELECT pg_switch_wal()");
    change();

    expectLoss("the source was restored or promoted at");
  }

  @Test
  void aTopicWhoseUnreadPartHasExpired() {
    pipeline.connect().stop(pipeline.sinkName());
    List<String> before = pipeline.target().query(ROWS);
    change();
    String end = Positions.endOfWal(source);
    pipeline.await("the change is in the topic", () -> Positions.isAcknowledged(source, end));
    expireTopic();
    change();

    pipeline.sinkSetting("fault.timeout.ms", "500").startSink();
    pipeline.connect().resume(pipeline.sinkName());
    assertThat(pipeline.awaitFailure(pipeline.sinkName()))
        .contains("Topic " + pipeline.topic() + " lacks frames", "expired", "tailrace resync");
    assertThat(pipeline.target().query(ROWS)).isEqualTo(before);

    pipeline.sourceSetting("resync.id", "after the expiry").startSource();
    pipeline.sinkSetting("fault.timeout.ms", "60000").startSink();
    pipeline.awaitRecovery(pipeline.sinkName());
    pipeline.awaitEqual();
  }

  /** Leaves the source halted, and the target with changes that the backup lacks. */
  private static Path backUpAndMoveOn() throws IOException {
    Path backup = folder.resolve("backup");
    server.backUpTo(backup);
    change();
    Positions.awaitSettled(pipeline);
    // Once more, so that the stored offset follows an acknowledgement that the backup lacks.
    Positions.awaitSettled(pipeline);
    halt();
    return backup;
  }

  private static void halt() {
    pipeline.haltSource();
    pipeline.await(
        "the slot is free",
        () -> source.query("SELECT FROM pg_replication_slots WHERE active").isEmpty());
  }

  /** With a delete, which leaves a stale row wherever it does not arrive. */
  private static void change() {
    source.execute(
        "DELETE FROM item WHERE id = (SELECT min(id) FROM item)",
        "UPDATE item SET price = random() WHERE id % 10 = 0",
        "INSERT INTO item DEFAULT VALUES");
  }

  private static void expectLoss(String cause) {
    List<String> before = pipeline.target().query(ROWS);
    assertThat(before).isNotEqualTo(source.query(ROWS));

    pipeline.sourceSetting("on.position.lost", "fail").startSource();
    pipeline.resumeSource();
    assertThat(pipeline.awaitFailure(pipeline.sourceName()))
        .contains("position is lost", cause, "on.position.lost=snapshot");
    assertThat(pipeline.target().query(ROWS)).isEqualTo(before);

    pipeline.sourceSetting("on.position.lost", "snapshot").startSource();
    pipeline.awaitRecovery(pipeline.sourceName());
    pipeline.awaitEqual();
  }

  private static void expireTopic() {
    TopicPartition log = new TopicPartition(pipeline.topic(), 0);
    long end =
        Servers.join(
                Servers.admin().listOffsets(Map.of(log, OffsetSpec.latest())).partitionResult(log))
            .offset();
    Servers.join(
        Servers.admin().deleteRecords(Map.of(log, RecordsToDelete.beforeOffset(end))).all());
  }
}
