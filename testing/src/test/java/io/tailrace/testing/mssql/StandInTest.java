package io.tailrace.testing.mssql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tailrace.testing.mssql.standin.Behaviour;
import io.tailrace.testing.mssql.standin.Behaviour.Quirk;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the other tests rely on the stand-in for. */
class StandInTest {
  @Test
  void refusesAWholeBatchThatHoldsAnUnknownStatement() {
    try (SourceDatabase source = SourceDatabase.create()) {
      assumeTrue(source.isStandIn());
      source.createTracked("t", "id int PRIMARY KEY");
      for (String unknown :
          List.of("SELECT * FROM t", "SELECT id FROM t WITH (NOLOCK)", "MERGE t")) {
        assertThatThrownBy(() -> source.execute("INSERT INTO t (id) VALUES (1); " + unknown))
            .hasMessageContaining("does not know");
      }
      assertThat(source.query("SELECT id FROM t")).isEmpty();
    }
  }

  @Test
  void aCleanupSilentlyHidesChangesFromAllButAnOlderSnapshot() throws SQLException {
    try (SourceDatabase source = SourceDatabase.create();
        Connection snapshot = source.connect();
        Connection plain = source.connect();
        Statement statement = snapshot.createStatement()) {
      source.createTracked("t", "id int PRIMARY KEY");
      source.execute("INSERT INTO t (id) VALUES (1)");
      statement.execute("SET TRANSACTION ISOLATION LEVEL SNAPSHOT; BEGIN TRANSACTION");
      assertThat(changes(snapshot)).containsExactly("I1");

      source.cleanUp("t");
      source.execute("INSERT INTO t (id) VALUES (2)");

      assertThat(changes(snapshot)).containsExactly("I1");
      assertThat(changes(plain)).containsExactly("I2");
    }
  }

  @Test
  void neighbouringSeedsDisagreeOnEveryPoint() {
    assertThat(Behaviour.of(0).quirks()).doesNotContainAnyElementsOf(Behaviour.of(1).quirks());
    assertThat(Behaviour.of(0).quirks().size() + Behaviour.of(1).quirks().size())
        .isEqualTo(Quirk.values().length);
  }

  private static List<String> changes(Connection connection) throws SQLException {
    try (PreparedStatement statement =
        connection.prepareStatement(
            "SELECT c.SYS_CHANGE_OPERATION, c.id FROM CHANGETABLE(CHANGES t, ?) AS c")) {
      statement.setLong(1, 0);
      List<String> changes = new ArrayList<>();
      for (ResultSet rows = statement.executeQuery(); rows.next(); ) {
        changes.add(rows.getString(1) + rows.getInt(2));
      }
      return changes;
    }
  }
}
