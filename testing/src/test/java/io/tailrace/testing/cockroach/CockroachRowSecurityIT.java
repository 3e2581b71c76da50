package io.tailrace.testing.cockroach;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.Frame;
import io.tailrace.source.cockroach.CockroachSourceConnector;
import io.tailrace.testing.cockroach.standin.Quirk;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.source.LocalTask;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Row-level security on a server that filters a copy without an error. */
class CockroachRowSecurityIT {
  private static final String ENABLE = "ALTER TABLE tenants ENABLE ROW LEVEL SECURITY";
  private static final String REFUSAL = "public.tenants cannot be mirrored: its row-level security";

  private final SourceDatabase source;
  private final String user;

  CockroachRowSecurityIT() throws SQLException {
    source = new SourceDatabase(Cockroach.standIn(Quirk.ROW_SECURITY_STAYS_ON));
    source.execute("CREATE TABLE tenants (id INT PRIMARY KEY)", "INSERT INTO tenants VALUES (1)");
    user = source.createReader("tenants");
  }

  @AfterEach
  void close() throws SQLException {
    source.close();
  }

  @Test
  void validationRefusesAUserWhoIsNotExempt() throws SQLException {
    source.execute(ENABLE);
    assertThat(errorsAs("root")).isEmpty();
    assertThat(errorsAs(user)).singleElement().asString().contains(REFUSAL);
    source.execute("ALTER TABLE tenants OWNER TO " + user);
    assertThat(errorsAs(user)).isEmpty();
    source.execute("ALTER TABLE tenants FORCE ROW LEVEL SECURITY");
    assertThat(errorsAs(user)).singleElement().asString().contains(REFUSAL);
  }

  @Test
  void theFirstCopyIsRefused() throws SQLException {
    source.execute(ENABLE);
    try (LocalTask task = source.taskAs(user)) {
      StringBuilder log = new StringBuilder();
      task.onRecord(record -> log.append(Frame.from(record.value()).body()));
      task.pollUntil(() -> log.indexOf(REFUSAL) >= 0);
      assertThat(task.offsets()).allMatch(offset -> offset.finished().isEmpty());
    }
  }

  @Test
  void aLaterCopyWaitsForTheExemption() throws SQLException {
    try (Pipeline pipeline = Pipeline.from(source.config())) {
      pipeline.sourceSetting("connection.user", user).start();
      source.awaitSameTables(pipeline, "tenants");

      source.execute(ENABLE, "ALTER TABLE tenants ADD COLUMN n INT DEFAULT 7");
      String remedy = "ALTER USER \"" + user + "\" BYPASSRLS";
      assertThat(pipeline.awaitBroken("public.tenants")).contains(REFUSAL, remedy);
      assertThat(pipeline.target().query("SELECT id FROM tenants")).containsExactly("1");

      source.execute(remedy);

      source.awaitSameTables(pipeline, "tenants");
    }
  }

  private List<String> errorsAs(String name) {
    Map<String, String> config = source.config();
    config.putAll(Map.of("topic.prefix", "checked", "connection.user", name));
    return new CockroachSourceConnector()
        .validate(config).configValues().stream()
            .flatMap(value -> value.errorMessages().stream())
            .toList();
  }
}
