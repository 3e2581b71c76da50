package io.tailrace.testing.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Sessions;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Connectors;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import io.tailrace.testing.standin.Pooler;
import io.tailrace.testing.standin.Pooler.Mode;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Connectors behind a stand-in for a connection pooler. */
class PoolersIT {
  private static final String REFUSAL = "a pooler in transaction or statement mode";

  @Test
  void bothConnectorsRefuseATransactionPoolerBeforeTheySetAnything() throws IOException {
    try (Pipeline pipeline = Pipeline.postgres();
        Pooler source = new Pooler(pipeline.source(), Mode.TRANSACTION_IN_TURN, 2);
        Pooler target = new Pooler(pipeline.target(), Mode.TRANSACTION_LATEST_FIRST, 2)) {
      pipeline.sourceSetting("connection.url", source.url());
      pipeline.sinkSetting("connection.url", target.url());

      assertThatThrownBy(pipeline::startSource).hasMessageContainingAll(REFUSAL, "session mode");
      assertThatThrownBy(pipeline::startSink).hasMessageContainingAll(REFUSAL, "session mode");
      for (Pooler pooler : List.of(source, target)) {
        assertThat(pooler.requests()).isNotEmpty().noneMatch(it -> it.contains("SET "));
      }
    }
  }

  @Test
  void aSinkWorksThroughASessionPoolerAndStopsOnceItPoolsTransactions() throws IOException {
    try (Pipeline pipeline = Pipeline.postgres();
        Pooler pooler = new Pooler(pipeline.target(), Mode.SESSION, 4)) {
      pipeline.source().execute("CREATE TABLE t (id int PRIMARY KEY)");
      pipeline.sinkSetting("connection.url", pooler.url()).start().awaitEqual();
      pipeline.source().execute("INSERT INTO t VALUES (1)");
      pipeline.awaitEqual();

      pooler.change(Mode.TRANSACTION_LATEST_FIRST);
      Connectors.restart(pipeline.connect(), pipeline.sinkName());

      assertThat(pipeline.awaitFailure(pipeline.sinkName())).contains(REFUSAL);

      pipeline.source().execute("INSERT INTO t VALUES (2)");
      pipeline.sinkSetting("connection.url", pipeline.target().url()).startSink();
      pipeline.awaitRecovery(pipeline.sinkName());
      pipeline.awaitEqual();
    }
  }

  @Test
  void aRoleThatMayHaveOnlyOneConnectionGetsIt() throws SQLException {
    try (TestDatabase database = Servers.targets().createDatabase()) {
      String role = Servers.uniqueName("single");
      database.execute("CREATE ROLE " + role + " LOGIN CONNECTION LIMIT 1");
      ConnectionUrl url = ConnectionUrl.parse(database.url()).withCredentials(role, null);

      try (Connection connection = Sessions.open(url, "test")) {
        assertThat(Queries.texts(connection, "SHOW row_security")).containsExactly("off");
      }
    }
  }
}
