package io.tailrace.testing.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.core.runtime.ReservedPorts;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.testing.crash.ProducerThrottle;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Records;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Records a {@link LeftPipeline}, in a checkout of the release that is to leave it. It needs {@code
 * tar} and {@code xz}: {@code mvn -Dquick verify -Dit.test=PipelineRecorder}.
 */
class PipelineRecorder {
  private static final String BEFORE =
      """
      CREATE TABLE orders (id serial PRIMARY KEY, total int);
      INSERT INTO orders (total) VALUES (10), (20);
      CREATE TABLE visits (page text);
      INSERT INTO visits VALUES ('home'), ('home');
      CREATE TABLE people (id int PRIMARY KEY, name text, pw text);
      INSERT INTO people VALUES (1, 'Ann', 'hunter2');
      CREATE TABLE parted (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
      CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (10);
      INSERT INTO parted VALUES (1, 'one');
      CREATE FUNCTION takings() RETURNS bigint LANGUAGE sql SECURITY DEFINER
        RETURN (SELECT sum(total) FROM orders);
      REVOKE ALL ON FUNCTION takings() FROM PUBLIC;
      CREATE TABLE big (id int PRIMARY KEY, filler text);
      INSERT INTO big SELECT g, repeat('x', 1000) FROM generate_series(1, 16000) g
      """;

  /** These are in the topic, and the sink has not read them. */
  private static final String UNREAD =
      """
      INSERT INTO orders (total) VALUES (30);
      ALTER TABLE orders ADD note text DEFAULT 'none';
      INSERT INTO visits VALUES ('unread')
      """;

  /** These are in the WAL alone. */
  private static final String UNSENT =
      """
      ALTER TABLE orders RENAME total TO amount;
      INSERT INTO orders (amount) VALUES (40);
      INSERT INTO visits VALUES ('unsent');
      CREATE TABLE high PARTITION OF parted FOR VALUES FROM (10) TO (20);
      INSERT INTO parted VALUES (11, 'eleven');
      DELETE FROM big WHERE id = 1
      """;

  @Test
  void recordPipeline(@TempDir Path folder) throws IOException, InterruptedException {
    Map<String, String> small = Map.of("min_wal_size", "32MB", "max_wal_size", "32MB");
    try (ReservedPorts ports = ReservedPorts.start(1, reserved -> reserved);
        TestServer server =
            TestServer.start(folder.resolve(LeftPipeline.SERVER), ports.get(0), small)) {
      server.database("postgres").execute("CREATE DATABASE shop", "CREATE DATABASE replica");
      TestDatabase source = server.database("shop");
      Pipeline pipeline = Pipeline.postgres(Servers.worker(), source, server.database("replica"));
      source.execute(BEFORE);
      LeftPipeline.configure(pipeline).sourceSetting("tables.exclude", "*.tmp_*, public.big");
      pipeline.start().awaitRows("SELECT live_tables FROM tailrace.status", List.of("4"));

      try (ProducerThrottle slow = new ProducerThrottle(pipeline.sourceName(), 400_000)) {
        pipeline.sourceSetting("tables.exclude", "*.tmp_*").startSource();
        pipeline.awaitRows(
            "SELECT state FROM tailrace.table_status WHERE name = 'public.big' AND copied_rows > 0",
            List.of("copying"));
        pipeline.connect().stop(pipeline.sinkName());
        source.execute(UNREAD);
        pipeline.await("sent", () -> Records.text(LeftPipeline.TOPIC).contains("unread"));
        JsonNode offsets = pipeline.connect().offsets(pipeline.sourceName());
        assertThat(offsets.at("/0/offset/finished").asText().split(" ", -1)).hasSize(4);
        pipeline.worker().process().kill();
        Files.writeString(folder.resolve(LeftPipeline.OFFSETS), offsets.toString());
      }
      Files.write(folder.resolve(LeftPipeline.LOG), Records.read(LeftPipeline.TOPIC));
      source.execute(UNSENT, "CHECKPOINT");
    }
    Process tar =
        new ProcessBuilder(
                "tar",
                "--create",
                "--use-compress-program=xz -9",
                "--exclude=postmaster.opts",
                "--exclude=epg-lock",
                "--file=" + LeftPipeline.ARCHIVE.toAbsolutePath(),
                "--directory=" + folder,
                LeftPipeline.SERVER,
                LeftPipeline.LOG,
                LeftPipeline.OFFSETS)
            .start();
    assertThat(tar.waitFor()).isZero();
  }
}
