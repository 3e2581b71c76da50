package io.tailrace.sink.postgres;

import static io.tailrace.sink.postgres.LocalSink.apply;
import static io.tailrace.sink.postgres.LocalSink.failure;
import static io.tailrace.sink.postgres.LocalSink.settings;
import static io.tailrace.sink.postgres.TestLog.describe;
import static io.tailrace.sink.postgres.TestLog.insert;
import static io.tailrace.sink.postgres.TestLog.table;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Table;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.sink.postgres.state.StateSchema;
import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which tables a log may empty and drop. */
class OwnershipTest {
  private static final Table USERS = table("1", "public.users", "id integer*");
  private static final String CREATE = "CREATE TABLE users (id int PRIMARY KEY)";
  private static final String FILL = "INSERT INTO users VALUES (9)";
  private static final String REFUSAL = "public.users has rows";

  @AutoClose private final TestDatabase target = TestServer.shared().createDatabase();
  private final TestLog log = new TestLog("shop");
  private final Map<String, String> settings = settings(target, "on.row.error=quarantine");

  @ParameterizedTest
  @ValueSource(strings = {"delete.mode=soft", "ddl.mode=none"})
  void aCopyIsRefusedAsItBegins(String mode) {
    target.execute(CREATE, FILL);
    log.transaction(describe(USERS));
    log.beginCopy(USERS, "1");

    assertThat(failure(settings(target, mode), log)).contains(REFUSAL);
    assertThat(target.query("TABLE users")).containsExactly("9");
  }

  @Test
  void aRowThatIsCommittedWhileTheCopyEndsStays() throws SQLException {
    target.execute(CREATE);
    log.copy(USERS, "1");
    try (Connection user = target.connect()) {
      user.setAutoCommit(false);
      Queries.execute(user, FILL);
      try (LocalSink sink = new LocalSink(settings, log)) {
        sink.runUntil(
            () ->
                sink.hasAll(log.partition)
                    || !target
                        .query(
                            "SELECT FROM pg_locks WHERE relation = 'users'::regclass AND NOT granted")
                        .isEmpty());
        user.commit();

        assertThat(sink.awaitFailure()).contains(REFUSAL);
      }
    }
    assertThat(target.query("TABLE users")).containsExactly("9");
  }

  @Test
  void rowsThatAPolicyHidesAreNotTakenForNone() {
    String role = target.name() + "_bound";
    target.execute(
        CREATE,
        FILL,
        "CREATE ROLE " + role + " LOGIN; CREATE SCHEMA tailrace AUTHORIZATION " + role,
        "ALTER TABLE users OWNER TO "
            + role
            + ", ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY");
    log.transaction(describe(USERS), new Entry.Create("1"));
    settings.put("connection.user", role);

    assertThat(failure(settings, log)).contains("cannot see whether", "public.users", "BYPASSRLS");
    target.execute("ALTER ROLE " + role + " BYPASSRLS");
    assertThat(failure(settings, log)).contains(REFUSAL);
  }

  @ParameterizedTest
  @ValueSource(strings = {"truncate", "drop", "copy", "start over"})
  void aTableThatTheUserHasPutInPlaceOfTheLogsIsNotTheLogs(String harm) {
    log.copy(USERS, "1");
    apply(settings, log);
    target.execute("DROP TABLE users", CREATE, FILL);

    switch (harm) {
      case "truncate" -> log.transaction(new Entry.Truncate(List.of(USERS.layout())));
      case "drop" -> log.transaction(dropUsers());
      case "copy" -> log.copy(USERS, "2");
      default -> {
        log.startOver();
        log.copy(USERS, "2");
      }
    }

    assertThat(failure(settings, log)).contains(REFUSAL);
    assertThat(target.query("TABLE users")).containsExactly("9");
  }

  @Test
  void aChildOfTheUsersOutlastsItsParent() {
    log.copy(USERS, "1");
    apply(settings, log);
    target.execute("CREATE TABLE guests () INHERITS (users)", "INSERT INTO guests VALUES (9)");
    log.copy(USERS, "2");
    log.transaction(new Entry.Truncate(List.of(USERS.layout())), dropUsers());

    assertThat(failure(settings, log)).contains("public.guests has rows");
    apply(settings(target, "on.existing.rows=replace"), log);
    assertThat(target.query("SELECT to_regclass('users'), * FROM guests"))
        .containsExactly("null|9");
  }

  @Test
  void consentIsNeededOnlyOnce() {
    target.execute(CREATE, FILL);
    log.copy(USERS, "1");
    apply(settings(target, "on.existing.rows=replace"), log);

    log.startOver();
    log.copy(table("7", "public.users", "id integer*"), "2");
    apply(settings, log);

    assertThat(target.query("TABLE users")).containsExactly("2");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void whatVersionOneHadTakenOverStaysTheLogs(boolean startedOver) throws IOException {
    Table odd = table("1", "public.a\"b", "id integer*");
    log.copy(odd, "1");
    if (startedOver) {
      log.startOver();
    }
    apply(settings, log);
    target.execute("DROP TABLE tailrace.owned_tables", script("version-2.sql"));

    log.copy(odd, "2");
    apply(settings, log);

    assertThat(target.query("TABLE \"a\"\"b\"")).containsExactly("2");
  }

  @Test
  void aTableThatIsDroppedByHandLeavesNoNumberThatARestoreCouldGiveToAnother() {
    log.copy(USERS, "1");
    log.copy(table("2", "public.pets", "id integer*"), "1");
    apply(settings, log);
    target.execute("CREATE PUBLICATION onward FOR ALL TABLES", "DROP TABLE pets");
    // What restoring a dump does if the dropped table's number has gone to the other.
    target.execute("INSERT INTO tailrace.owned_tables VALUES ('shop', 'users')");

    apply(settings, log);

    assertThat(target.query("SELECT DISTINCT relation FROM tailrace.owned_tables"))
        .containsExactly("users");
  }

  @Test
  void whereTheUserKeepsTheSchemaRowsFollowARenameAndATableMayComeBack() {
    Table draft = table("1", "public.draft", "id integer*");
    target.execute(CREATE, FILL, "CREATE TABLE draft (id int PRIMARY KEY)");
    settings.put("ddl.mode", "none");
    log.copy(draft, "1");
    log.transaction(describe(USERS), insert(USERS, "2"));

    assertThat(failure(settings, log)).contains(REFUSAL);
    target.execute("DELETE FROM users");
    apply(settings, log);
    assertThat(target.query("TABLE users ORDER BY 1")).containsExactly("1", "2");

    Table again = table("2", "public.users", "id integer*");
    log.transaction(dropUsers(), describe(again), new Entry.Create("2"), insert(again, "3"));
    apply(settings, log);
    assertThat(target.query("TABLE users")).containsExactly("3");
  }

  private static Entry dropUsers() {
    return new Entry.Describe(List.of(new Description.Dropped(USERS.id())));
  }

  private static String script(String name) throws IOException {
    try (InputStream script = StateSchema.class.getResourceAsStream(name)) {
      return new String(requireNonNull(script).readAllBytes(), UTF_8);
    }
  }
}
