package io.tailrace.source.postgres.ddl.event;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.source.postgres.setup.TriggerInstaller;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the triggers do for a command does not grow with the commands before it. */
class CommandCostTest {
  private static final int SMALL = 45;
  private static final int LARGE = 2 * SMALL;

  @AutoClose private static final TestDatabase DATABASE = TestServer.shared().createDatabase();
  private static final SentEvents SENT = new SentEvents(DATABASE);

  @BeforeAll
  static void install() {
    DATABASE.execute(TriggerInstaller.script());
  }

  /**
   * In a command, # stands for its number and @ for the one before. The table t has a column each.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          false | SELECT                                       | COMMENT ON COLUMN t.c# IS 'x'
          true  | SELECT                                       | COMMENT ON COLUMN t.c# IS 'x'
          false | SELECT                                       | ALTER TABLE t ADD d# int NOT NULL DEFAULT 0
          true  | SELECT                                       | ALTER TABLE t ADD d# serial
          true  | SELECT                                       | ALTER TABLE t RENAME c# TO d#
          false | SELECT                                       | CREATE INDEX ON t (c#)
          true  | SELECT                                       | ALTER TABLE t ADD CHECK (c# > 0)
          true  | CREATE VIEW v AS TABLE t                     | COMMENT ON COLUMN v.c# IS 'x'
          false | CREATE VIEW v0 AS SELECT 1                   | CREATE VIEW v# AS TABLE v@
          true  | CREATE FUNCTION f0() RETURNS int RETURN 1    | CREATE FUNCTION f#() RETURNS int RETURN f@()
          true  | CREATE DOMAIN d0 int                         | CREATE DOMAIN d# d@; ALTER DOMAIN d# OWNER TO postgres
          false | CREATE TYPE r0 AS ()                         | CREATE TYPE r# AS (); ALTER TYPE r# ADD ATTRIBUTE a r@
          true  | CREATE TYPE r AS ()                          | ALTER TYPE r ADD ATTRIBUTE a# int
          false | CREATE TYPE e AS ENUM ()                     | ALTER TYPE e ADD VALUE 'l#'
          """)
  void theLastOfManyCommandsCostsWhatTheLastOfFewerDoes(
      boolean inOneTransaction, String preparation, String command) {
    int few = bytesOfLast(SMALL, inOneTransaction, preparation, command);
    int many = bytesOfLast(LARGE, inOneTransaction, preparation, command);

    assertThat(many).isLessThan(few * 11 / 10);
  }

  /** Keeping tables writable sends nothing, so its work is counted in calls of its functions. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "CREATE TABLE t# (n int); DROP TABLE t#",
        "CREATE TABLE t# (n int); ALTER TABLE t# REPLICA IDENTITY FULL; ALTER PUBLICATION other ADD TABLE t#"
      })
  void aCommandLeavesTheTablesOfEarlierOnesAlone(String command) throws SQLException {
    List<Integer> calls = new ArrayList<>();
    try (Connection session = DATABASE.connect()) {
      Queries.execute(
          session,
          """
          BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL track_functions = pl;
          CREATE SCHEMA counted; SET LOCAL search_path = counted; CREATE PUBLICATION other; CREATE PUBLICATION own;
          INSERT INTO tailrace.source_connectors (slot, role, publication, managed, keyless, included, excluded)
          VALUES ('own', current_user::regrole, 'own', true, 'IDENTITY_FULL', '[]', '[]')
          """);
      for (int i = 0; i < 3; i++) {
        Queries.execute(session, command.replace("#", "" + i));
        String query = "SELECT sum(calls) FROM pg_stat_xact_user_functions";
        calls.add(Integer.valueOf(Queries.text(session, query)));
      }
      Queries.execute(session, "ROLLBACK");
    }

    assertThat(calls.get(2) - calls.get(1)).isPositive().isEqualTo(calls.get(1) - calls.get(0));
  }

  /** The bytes that the last command sends, with those of a closing one that always sends some. */
  private static int bytesOfLast(
      int count, boolean inOneTransaction, String preparation, String command) {
    List<String> commands = new ArrayList<>();
    commands.add("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
    commands.add(
        IntStream.rangeClosed(1, count)
            .mapToObj(i -> "c" + i + " int")
            .collect(Collectors.joining(", ", "CREATE TABLE t (", ")")));
    commands.add(preparation);
    commands.add(inOneTransaction ? "BEGIN" : "SELECT");
    for (int i = 1; i <= count; i++) {
      if (i == count) {
        commands.add("SELECT pg_logical_emit_message(true, 'tailrace', '!')");
      }
      commands.add(command.replace("#", "" + i).replace("@", "" + (i - 1)));
    }
    commands.add("COMMENT ON SCHEMA public IS 'done'; COMMIT");
    DATABASE.execute(commands.toArray(String[]::new));
    int bytes = 0;
    for (SentEvents.Sent sent : SENT.messages()) {
      int size = sent.content().remaining();
      bytes = size == 1 ? 0 : bytes + size;
    }
    DATABASE.execute(
        "SELECT pg_replication_slot_advance(current_database(), pg_current_wal_lsn())");
    return bytes;
  }
}
