package io.tailrace.testing.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Catalogs;
import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Databases;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Records;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * What the first release wrote must stay readable. If this fails, mend the code, not the sample.
 */
class StoredFormatsIT {
  private static final String LETTERS = "SELECT object, key FROM tailrace.dead_letters";

  private static List<String> frames;

  @BeforeAll
  static void sendLog() throws IOException {
    frames = Sample.read(Sample.LOG).lines().toList();
    Sample.createTopic();
    Records.send(Sample.TOPIC, frames);
  }

  @Test
  void aRecordedLogBuildsItsSource() throws IOException {
    try (Pipeline pipeline = Pipeline.postgres()) {
      assertEndsEqual(pipeline);
    }
  }

  @Test
  void aRecordedTargetGoesOnFromTheMiddleOfACopy() throws IOException {
    try (Pipeline pipeline = Pipeline.postgres()) {
      TestDatabase target = pipeline.target();
      target.execute(Sample.read(Sample.TARGET));
      assertThat(target.query(LETTERS)).containsExactly("table public.notes|(id)=(2)");
      assertThat(target.queryOne("SELECT copying_tables FROM tailrace.status")).isEqualTo("1");
      assertThat(Commands.expect(1, "status", "--target", target.uri()))
          .contains("copying", "1 change in quarantine");
      assertThat(Commands.expect(1, "quarantine", "--retry", target.uri()))
          .contains("tailrace resync", "public.notes");
      String untouched = "SELECT xmin FROM shop.robot_visits";
      String version = target.queryOne(untouched);

      assertEndsEqual(pipeline);

      assertThat(target.queryOne(untouched)).isEqualTo(version);
    }
  }

  private static void assertEndsEqual(Pipeline pipeline) throws IOException {
    Sample.startSink(pipeline);
    for (String script : Sample.HISTORY) {
      pipeline.source().execute(Sample.read(script));
    }
    Sample.awaitOffset(pipeline, frames.size());

    Databases.assertEqual(pipeline.source(), pipeline.target());
    Catalogs.assertEqual(pipeline.source(), pipeline.target(), "all");
    assertThat(pipeline.target().queryOne("SELECT nextval('shop.tickets') > 100")).isEqualTo("t");
    assertThat(pipeline.target().query(LETTERS)).isEmpty();
  }
}
