package io.tailrace.testing.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Connectors;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Two databases of one server, which share a lineage, are given the same topic. */
class TwoSourcesIT {
  private static final String USERS = "CREATE TABLE users (id int PRIMARY KEY, name text)";

  @Test
  void theSecondReplacesNothingUntilAResyncAsksForIt() {
    try (TestDatabase other = Servers.sources().createDatabase();
        Pipeline pipeline = Pipeline.postgres()) {
      pipeline.source().execute(USERS, "INSERT INTO users VALUES (1, 'first')");
      other.execute(USERS, "INSERT INTO users VALUES (1, 'second')");
      pipeline.start().awaitEqual();
      String copied = pipeline.target().queryOne("SELECT xmin FROM users");
      String second = pipeline.topic() + "-second";
      Map<String, String> config = new HashMap<>(other.connectionConfig());
      config.put("connector.class", Pipeline.POSTGRES_SOURCE);
      config.put("topic.prefix", pipeline.topic());
      config.put("slot.name", pipeline.topic() + "_second");

      try {
        pipeline.connect().put(second, config);
        assertThat(pipeline.awaitFailure(pipeline.sinkName()))
            .contains("two sources", pipeline.sourceName(), second)
            .contains("/" + pipeline.source().name() + ")", "/" + other.name() + ")");
        assertThat(pipeline.target().query("SELECT * FROM users")).containsExactly("1|first");

        String connect = pipeline.worker().url().toString();
        assertThat(Commands.expect(2, "resync", "--connect", connect, pipeline.topic()))
            .contains(pipeline.sourceName(), second);

        long before = pipeline.bytesInTopic();
        other.execute("INSERT INTO users SELECT g, md5(g::text) FROM generate_series(10, 2000) g");
        Pipeline.patiently().until(() -> pipeline.bytesInTopic() > before + 30_000);
        pipeline.source().execute("INSERT INTO users VALUES (2, 'first')");
        pipeline.connect().stop(second);
        Connectors.restart(pipeline.connect(), pipeline.sinkName());
        pipeline.awaitRecovery(pipeline.sinkName());
        pipeline.awaitEqual();
        assertThat(pipeline.target().query("SELECT xmin FROM users WHERE id = 1"))
            .isEqualTo(List.of(copied));

        pipeline.connect().resume(second);
        assertThat(pipeline.awaitFailure(pipeline.sinkName())).contains("two sources");
        Connectors.delete(pipeline.connect(), pipeline.sourceName());
        Commands.expect(0, "resync", "--connect", connect, second);
        pipeline.awaitRecovery(pipeline.sinkName());
        pipeline.awaitEqual(other);
      } finally {
        Connectors.delete(pipeline.connect(), second);
      }
    }
  }
}
