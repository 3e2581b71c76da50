package io.tailrace.source.cockroach.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.runtime.Pool;
import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.postgres.Queries;
import io.tailrace.source.cockroach.jdbc.CockroachConnections;
import io.tailrace.testing.cockroach.Cockroach;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class CockroachServerIT {
  @Test
  void allowsForACatalogCacheThatIsTurnedOnBeforeItIsTheDefault() throws SQLException {
    ConnectionUrl url = Cockroach.standInOfVersion("25.4.0").url();
    try (Pool<Connection> connections = CockroachConnections.to(url)) {
      assertThat(CockroachServer.identify(connections, url).catalogLag()).isZero();
      String turnOn = "SET CLUSTER SETTING sql.catalog.allow_leased_descriptors.enabled = true";
      connections.use(connection -> Queries.execute(connection, turnOn));
      assertThat(CockroachServer.identify(connections, url).catalogLag()).isPositive();
    }
  }
}
