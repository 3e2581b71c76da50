package io.tailrace.testing.sink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.cli.log.FrameJson;
import io.tailrace.postgres.description.DescriptionKind;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Records;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Records the {@link Sample} of a format that is not released yet. It needs {@code pg_dump} on the
 * path: {@code mvn -Dquick verify -Dit.test=SampleRecorder -Dpostgres=15}.
 */
class SampleRecorder {
  private static final String COPYING =
      "SELECT FROM tailrace.table_status WHERE state = 'copying' AND copied_rows > 0";

  private record Recording(List<String> frames, int endOfFirstCopy) {}

  @Test
  void recordSample() throws IOException, InterruptedException {
    Recording log = recordLog();
    String text = log.frames().stream().map(json -> FrameJson.read(json).body()).collect(joining());
    Files.write(Sample.FOLDER.resolve(Sample.LOG), log.frames());
    Files.writeString(Sample.FOLDER.resolve(Sample.TARGET), recordTarget(log));
    assertThat(DescriptionKind.values())
        .filteredOn(kind -> !text.contains("\"kind\":\"" + kind.label() + "\""))
        .as("kinds that the log lacks")
        .isEmpty();
  }

  private static Recording recordLog() throws IOException {
    try (Pipeline pipeline = Pipeline.postgres()) {
      Records.CONVERTER.forEach(pipeline::sourceSetting);
      Records.CONVERTER.forEach(pipeline::sinkSetting);
      pipeline.source().execute(Sample.read(Sample.HISTORY.get(0)));
      copyWithoutEventTriggers(pipeline.sinkSetting("ddl.mode", "all"));
      int endOfFirstCopy = Records.read(pipeline.topic()).size();
      pipeline.source().execute(Sample.read(Sample.HISTORY.get(1)));
      pipeline.awaitEqual();
      pipeline.target().execute("DELETE FROM notes");
      pipeline.sourceSetting("resync.id", "1").sourceSetting("resync.tables", "public.notes");
      pipeline.startSource();
      pipeline.awaitEqual();
      pipeline.source().execute(Sample.read(Sample.HISTORY.get(2)));
      pipeline.awaitEqual();
      return new Recording(Records.read(pipeline.topic()), endOfFirstCopy);
    }
  }

  /** Only such a run writes a census. The next one installs the triggers. */
  private static void copyWithoutEventTriggers(Pipeline pipeline) {
    pipeline.source().execute("CREATE ROLE recorder LOGIN REPLICATION BYPASSRLS IN ROLE postgres");
    pipeline.sourceSetting("connection.user", "recorder").start().awaitEqual();
    pipeline.sourceSetting("connection.user", "postgres").startSource();
    pipeline.awaitRows("SELECT count(*) FROM tailrace.runs", List.of("2"));
    String versions = "SELECT xmin FROM notes";
    List<String> before = pipeline.target().query(versions);
    pipeline.source().execute("UPDATE notes SET body = body");
    pipeline.await("changes flow", () -> !pipeline.target().query(versions).equals(before));
    pipeline.awaitRows("SELECT DISTINCT state FROM tailrace.table_status", List.of("live"));
  }

  private static String recordTarget(Recording log) throws IOException, InterruptedException {
    try (Pipeline pipeline = Pipeline.postgres()) {
      int sent = log.endOfFirstCopy();
      Sample.createTopic();
      Records.send(Sample.TOPIC, log.frames().subList(0, sent));
      Sample.startSink(pipeline);
      Sample.awaitOffset(pipeline, sent);
      pipeline.target().execute("DELETE FROM notes WHERE id = 2");
      while (pipeline.target().query(COPYING).isEmpty()) {
        Records.send(Sample.TOPIC, List.of(log.frames().get(sent++)));
        Sample.awaitOffset(pipeline, sent);
      }
      Process dump =
          new ProcessBuilder("pg_dump", "--inserts", "--no-owner", pipeline.target().uri())
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start();
      String script = new String(dump.getInputStream().readAllBytes(), UTF_8);
      assertThat(dump.waitFor()).isZero();
      // Without its comments, its empty lines and the commands that only psql knows.
      return script.replaceAll("(?m)^(--.*|\\\\.*|)\n", "");
    }
  }
}
