package io.tailrace.testing.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.cli.local.Worker;
import io.tailrace.postgres.Queries;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Records;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** The chunks of a large table travel in other partitions than the log's. */
class PartitionsIT {
  private static final String STATUS =
      "SELECT %s FROM tailrace.table_status WHERE name = 'public.big'";

  @Test
  void twoTasksLoadATableThatIsWrittenWhileAnotherFlowsPastTheirLock() throws SQLException {
    try (Pipeline pipeline = Pipeline.postgres();
        Connection blocker = pipeline.target().connect()) {
      prepare(pipeline, 4);
      pipeline
          .sourceSetting("copy.max.bytes.per.second", "4000000")
          .sinkSetting("tasks.max", "2")
          .start();
      pipeline.awaitRows(
          "SELECT name FROM tailrace.table_states WHERE name = 'public.big' AND copied_fraction > 0.3",
          List.of("public.big"));
      String staging =
          pipeline
              .target()
              .queryOne(
                  "SELECT 'tailrace.' || o.name FROM tailrace.objects o, tailrace.table_states t"
                      + " WHERE kind = 'copy' AND t.name = 'public.big' AND o.id LIKE '%' || t.id");
      blocker.setAutoCommit(false);
      Queries.execute(blocker, "LOCK " + staging + " IN SHARE MODE");
      String pid = Queries.text(blocker, "SELECT pg_backend_pid()");

      pipeline.awaitRows(
          STATUS.formatted("waiting_for"),
          List.of("a lock that process " + pid + " holds on the target"));
      pipeline
          .source()
          .execute(
              "UPDATE big SET id = -id WHERE id % 100 = 0",
              "DELETE FROM big WHERE id % 100 = 1", "INSERT INTO other VALUES (1)");
      pipeline.awaitRows("TABLE other", List.of("1"));
      assertThat(pipeline.target().query(STATUS.formatted("state"))).containsExactly("copying");

      blocker.rollback();
      pipeline.awaitEqual();
      for (int partition = 1; partition < 4; partition++) {
        awaitChunksRead(pipeline, partition);
      }
    }
  }

  @Test
  void aTopicWithTooFewPartitionsIsUsedAsItIsAlsoByAnExactlyOnceSource() throws IOException {
    try (Worker worker =
            Servers.startWorker(Servers.WORKER.with("exactly.once.source.support", "enabled"));
        Pipeline pipeline = Pipeline.postgres(worker)) {
      prepare(pipeline, 2);
      pipeline.sinkSetting("consumer.override.isolation.level", "read_committed").start();

      pipeline.awaitEqual();
      awaitChunksRead(pipeline, 1);
      assertThat(Files.readString(worker.process().log()))
          .contains("has 2 partition(s), and the connector's settings say 4");
    }
  }

  /** The source is told of four partitions, however many the topic has. */
  private static void prepare(Pipeline pipeline, int partitions) {
    pipeline
        .source()
        .execute(
            "CREATE TABLE other (id int PRIMARY KEY)",
            "CREATE TABLE big (id int PRIMARY KEY, filler text)",
            "INSERT INTO big SELECT i, repeat(md5(i::text), 30) FROM generate_series(1, 16000) i");
    Servers.join(
        Servers.admin()
            .createPartitions(Map.of(pipeline.topic(), NewPartitions.increaseTo(partitions)))
            .all());
    pipeline.sourceSetting("copy.partitions", "4");
  }

  /**
   * The partition has had rows, and the group stands at its end, but for a transaction's marker.
   */
  private static void awaitChunksRead(Pipeline pipeline, int number) {
    TopicPartition partition = new TopicPartition(pipeline.topic(), number);
    long end =
        Servers.join(
                Servers.admin()
                    .listOffsets(Map.of(partition, OffsetSpec.latest()))
                    .partitionResult(partition))
            .offset();
    pipeline.await(
        "the group has read " + partition,
        () -> {
          OffsetAndMetadata read =
              Servers.join(
                      Servers.admin()
                          .listConsumerGroupOffsets("connect-" + pipeline.sinkName())
                          .partitionsToOffsetAndMetadata())
                  .get(partition);
          return read != null && read.offset() >= end - 1;
        });
    assertThat(Records.text(pipeline.topic()).contains("\"partition\":" + number)).isTrue();
  }
}
