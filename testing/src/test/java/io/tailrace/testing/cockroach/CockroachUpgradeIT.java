package io.tailrace.testing.cockroach;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.tailrace.core.log.Frame;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.testing.cockroach.standin.Quirk;
import io.tailrace.testing.harness.Connectors;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Records;
import io.tailrace.testing.source.LocalTask;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Goes on from the frames and the offset of release 0.1.0, on a server that hid its id from it. */
class CockroachUpgradeIT {
  private static final Pattern POSITION = Pattern.compile("\\d{19}\\.\\d{10}");
  private static final String UNTOUCHED_ROW = "SELECT xmin::text FROM plain WHERE id = 1";
  private static final String FLOATS = "SELECT pg_typeof(f), f, pg_typeof(fs), fs FROM floats";

  record Sample(Map<String, Object> offset, List<PlainFrame> frames) {}

  record PlainFrame(String run, long sequence, Frame.End end, String body) {
    Frame packed() {
      return new Frame(run, sequence, end, body);
    }
  }

  @Test
  void copiesOnlyTheTableWhoseValuesWereRounded() throws SQLException, IOException {
    try (SourceDatabase source = new SourceDatabase(Cockroach.standIn(Quirk.INTERNALS_GATED));
        Pipeline pipeline = Pipeline.from(source.config())) {
      source.execute(
          "CREATE TABLE plain (id INT PRIMARY KEY, v STRING)",
          "CREATE TABLE floats (id INT PRIMARY KEY, f FLOAT4, fs FLOAT4[])",
          "INSERT INTO plain VALUES (1, 'one')",
          "INSERT INTO floats VALUES (1, 18754999.99, '{16777217}')");
      Sample left = sampleEndingAt(new BigDecimal(source.now().toString()));
      Records.sendFrames(pipeline.topic(), left.frames().stream().map(PlainFrame::packed).toList());
      Records.CONVERTER.forEach(pipeline::sinkSetting);
      pipeline.startSink();
      pipeline.awaitRows(FLOATS, List.of("real|1.8755e+07|real[]|{1.6777216e+07}"));
      String version = pipeline.target().queryOne(UNTOUCHED_ROW);
      pipeline.target().execute("CREATE VIEW readings AS SELECT f FROM floats");

      source.execute("INSERT INTO plain VALUES (2, 'two')");
      SourceOffset stored = SourceOffset.fromMap(left.offset());
      List<Frame> log = new ArrayList<>();
      try (LocalTask task = source.taskAs("root", stored)) {
        task.onRecord(record -> log.add(Frame.from(record.value())));
        SourceOffset later = task.pollUntilCopied(2);
        assertThat(later.lineage()).as("has the cluster's id").matches("[-0-9a-f]{36}/102");
        assertThat(later.streaming().values())
            .doesNotContainAnyElementsOf(stored.streaming().values());
      }
      Records.sendFrames(pipeline.topic(), log);
      assertThat(pipeline.awaitFailure(pipeline.sinkName()))
          .contains("view public.readings", "Drop or change");
      pipeline.target().execute("DROP VIEW readings");
      Connectors.restart(pipeline.connect(), pipeline.sinkName());
      pipeline.awaitRecovery(pipeline.sinkName());
      pipeline.awaitRows(
          FLOATS, List.of("double precision|18754999.99|double precision[]|{16777217}"));
      source.awaitSameTables(pipeline, "plain");
      assertThat(pipeline.target().queryOne(UNTOUCHED_ROW)).as("not copied").isEqualTo(version);
    }
  }

  /** Moves the sample's positions to a time at which this stand-in has its tables. */
  private static Sample sampleEndingAt(BigDecimal end) throws IOException {
    try (InputStream in =
        CockroachUpgradeIT.class.getResourceAsStream("/cockroach/left-by-0.1.0.json")) {
      String json = new String(requireNonNull(in).readAllBytes(), UTF_8);
      ObjectMapper mapper = new ObjectMapper();
      BigDecimal shift =
          end.subtract(new BigDecimal(mapper.readTree(json).at("/offset/position").asText()));
      return mapper.readValue(
          POSITION
              .matcher(json)
              .replaceAll(old -> new BigDecimal(old.group()).add(shift).toPlainString()),
          Sample.class);
    }
  }
}
