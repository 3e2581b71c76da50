package io.tailrace.testing.cockroach;

import io.tailrace.source.cockroach.CockroachSourceTask;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.source.LocalTask;
import io.tailrace.testing.source.ResumedCopy;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CockroachResumeIT {
  @Test
  void aCopyThatIsWrittenMeanwhileGoesOnFromItsStoredPage() throws SQLException {
    try (SourceDatabase source = new SourceDatabase(Cockroach.all().get(0));
        Pipeline pipeline = Pipeline.from(source.config())) {
      source.execute("CREATE TABLE t (id INT PRIMARY KEY, n INT, pad STRING)");
      new ResumedCopy(
              source::execute,
              (settings, from) -> {
                Map<String, String> config = source.config();
                config.putAll(settings);
                return new LocalTask(new CockroachSourceTask(), config, from);
              })
          .deliverTo(pipeline);
      source.awaitSameTables(pipeline, "t");
    }
  }
}
