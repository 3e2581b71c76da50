package io.tailrace.testing.sink;

import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Records;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.clients.admin.NewTopic;

/** The files in {@code format-1}: a source's history, its log, and a target part of the way in. */
final class Sample {
  /** The target's state knows its log by this name. */
  static final String TOPIC = "sample";

  static final Path FOLDER = Path.of("src/test/resources/format-1");
  static final List<String> HISTORY = List.of("copied.sql", "streamed.sql", "resumed.sql");
  static final String LOG = "log.jsonl";
  static final String TARGET = "target.sql";

  private Sample() {}

  static String read(String file) throws IOException {
    return Files.readString(FOLDER.resolve(file));
  }

  static void createTopic() {
    Servers.join(Servers.admin().createTopics(List.of(new NewTopic(TOPIC, 1, (short) 1))).all());
  }

  /** Has the pipeline's sink read the sample's topic. */
  static void startSink(Pipeline pipeline) {
    Records.CONVERTER.forEach(pipeline::sinkSetting);
    pipeline
        .sinkSetting("topics", TOPIC)
        .sinkSetting("ddl.mode", "all")
        .sinkSetting("on.row.error", "quarantine")
        .startSink();
  }

  static void awaitOffset(Pipeline pipeline, int next) {
    pipeline.awaitRows("SELECT next_offset FROM tailrace.status", List.of(Integer.toString(next)));
  }
}
