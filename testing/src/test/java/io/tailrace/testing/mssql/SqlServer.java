package io.tailrace.testing.mssql;

import static java.util.Objects.requireNonNull;

import io.tailrace.testing.harness.Containers;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.mssql.standin.SqlServerStandIn;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.testcontainers.containers.GenericContainer;

/**
 * The server that all tests share: the one at {@code -Dmssql.url} (a JDBC URL, with the password of
 * {@code sa} in {@code MSSQL_SA_PASSWORD}), with {@code -Pcontainers} a container, or the stand-in.
 */
record SqlServer(String url, String password, Optional<SqlServerStandIn> standIn) {
  private static final String LOCAL_PASSWORD = "Only-for-tests-1";
  private static final String IMAGE = "mcr.microsoft.com/mssql/server:2022-latest";
  private static final int PORT = 1433;
  private static @Nullable SqlServer shared;

  static synchronized SqlServer shared() {
    if (shared == null) {
      shared = start();
    }
    return shared;
  }

  private static SqlServer start() {
    String url = System.getProperty("mssql.url");
    if (url != null) {
      String password = requireNonNull(System.getenv("MSSQL_SA_PASSWORD"), "Set MSSQL_SA_PASSWORD");
      return new SqlServer(url, password, Optional.empty());
    }
    return Containers.ENABLED
        ? startContainer(System.getProperty("mssql.image", IMAGE))
        : startStandIn();
  }

  private static SqlServer startStandIn() {
    SqlServerStandIn standIn = new SqlServerStandIn(LOCAL_PASSWORD);
    return new SqlServer(standIn.url(), LOCAL_PASSWORD, Optional.of(standIn));
  }

  /** Testcontainers removes the container when the JVM ends. */
  private static SqlServer startContainer(String image) {
    if (!"Y".equals(System.getenv("ACCEPT_EULA"))) {
      throw new IllegalStateException(
          "Running " + image + " needs Microsoft's licence. If you accept it, set ACCEPT_EULA=Y.");
    }
    GenericContainer<?> container = new GenericContainer<>(image);
    container
        .withEnv("ACCEPT_EULA", "Y")
        .withEnv("MSSQL_SA_PASSWORD", LOCAL_PASSWORD)
        .withExposedPorts(PORT)
        .start();
    String url =
        "jdbc:sqlserver://%s:%s;trustServerCertificate=true"
            .formatted(container.getHost(), container.getMappedPort(PORT));
    SqlServer server = new SqlServer(url, LOCAL_PASSWORD, Optional.empty());
    // The port opens before the server takes logins.
    Pipeline.patiently().ignoreExceptions().untilAsserted(() -> server.connect("master").close());
    return server;
  }

  Connection connect(String database) throws SQLException {
    return DriverManager.getConnection(url + ";databaseName=" + database, "sa", password);
  }
}
