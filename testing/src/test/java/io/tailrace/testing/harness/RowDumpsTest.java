package io.tailrace.testing.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RowDumpsTest {
  private static final String SCHEMA =
      """
      CREATE TABLE shuffled (n int); CREATE TABLE repeated (n int); CREATE TABLE scaled (n numeric);
      CREATE TABLE blank (s text)""";

  @AutoClose private final TestDatabase source = TestServer.shared().createDatabase();
  @AutoClose private final TestDatabase target = TestServer.shared().createDatabase();

  @Test
  void everyDifferenceButOrderShows() throws SQLException {
    source.execute(
        SCHEMA,
        "INSERT INTO shuffled VALUES (1), (2); INSERT INTO repeated VALUES (1), (1), (2)",
        "INSERT INTO scaled VALUES (1.5); INSERT INTO blank VALUES ('')");
    target.execute(
        SCHEMA,
        "INSERT INTO shuffled VALUES (2), (1); INSERT INTO repeated VALUES (1), (2), (2)",
        "INSERT INTO scaled VALUES (1.50); INSERT INTO blank VALUES (NULL)");

    try (Connection from = Databases.pinned(source);
        Connection to = Databases.pinned(target)) {
      assertThat(RowDumps.differences(from, to))
          .map(difference -> difference.substring(difference.indexOf('.') + 1))
          .containsExactlyInAnyOrder("repeated", "scaled", "blank");
    }
  }
}
