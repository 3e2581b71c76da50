package io.tailrace.sink.postgres;

import static io.tailrace.sink.postgres.LocalSink.apply;
import static io.tailrace.sink.postgres.LocalSink.failure;
import static io.tailrace.sink.postgres.LocalSink.settings;
import static io.tailrace.sink.postgres.TestLog.delete;
import static io.tailrace.sink.postgres.TestLog.insert;
import static io.tailrace.sink.postgres.TestLog.table;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Table;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A role that may not switch off the target's foreign keys, on tables that the user has made. */
class PlainRoleTest {
  private static final Table OWNERS = table("1", "public.owners", "id integer*", "name text");
  private static final Table PETS = table("2", "public.pets", "name text*", "owner integer");

  @AutoClose private final TestDatabase target = TestServer.shared().createDatabase();
  private final TestLog log = new TestLog("shop");
  private final String role = target.name() + "_plain";
  private final Map<String, String> settings =
      settings(target, "connection.user=" + role, "ddl.mode=none");

  @BeforeEach
  void mirror() {
    target.execute(
        "CREATE ROLE " + role + " LOGIN",
        "CREATE SCHEMA tailrace AUTHORIZATION " + role,
        "CREATE TABLE owners (id int PRIMARY KEY, name varchar(5))",
        "CREATE TABLE pets (name text PRIMARY KEY, owner int REFERENCES owners ON DELETE CASCADE)",
        "GRANT SELECT, INSERT, UPDATE, DELETE ON owners, pets TO " + role);
    log.copy(OWNERS, "1|ann", "2|bob");
    log.copy(PETS, "rex|1", "tom|2");
  }

  @Test
  void changesKeepSourceOrderAndACopyDoesNotSetOffCascades() {
    log.unit(insert(PETS, "kit|1"), insert(OWNERS, "3|cy"), insert(PETS, "pip|3"));
    log.unit(delete(OWNERS, "2|\\U"), delete(PETS, "tom|\\U"));
    log.copy(OWNERS, "1|anna", "3|cy");
    apply(settings, log);

    assertThat(target.query("TABLE owners ORDER BY 1")).containsExactly("1|anna", "3|cy");
    assertThat(target.query("TABLE pets ORDER BY 1")).containsExactly("kit|1", "pip|3", "rex|1");

    log.unit(new Entry.Truncate(List.of(OWNERS.layout(), PETS.layout())), insert(OWNERS, "4|di"));
    apply(settings, log);
    assertThat(target.query("TABLE owners")).containsExactly("4|di");
    assertThat(target.query("TABLE pets")).isEmpty();
  }

  @Test
  void aRowOfACopyThatIsRefusedLeavesTheOthersWritten() {
    log.copy(OWNERS, "1|too long", "2|bobby", "3|cy");
    settings.put("on.row.error", "quarantine");
    apply(settings, log);

    assertThat(target.query("TABLE owners ORDER BY 1")).containsExactly("1|ann", "2|bobby", "3|cy");
    assertThat(target.query("SELECT key FROM tailrace.dead_letters")).containsExactly("(id)=(1)");
  }

  @Test
  void aMissingRightAndADeferredCheckAreNamed() {
    apply(settings, log);
    target.execute(
        "REVOKE INSERT ON pets FROM " + role,
        "ALTER TABLE pets ALTER CONSTRAINT pets_owner_fkey DEFERRABLE");
    log.unit(insert(PETS, "stray|9"));
    assertThat(failure(settings, log)).contains("(name)=(stray)", "permission denied", "Grant");

    target.execute("GRANT INSERT ON pets TO " + role);
    assertThat(failure(settings, log)).contains("\"pets\"", "(owner)=(9)", "Remove the cause");
  }
}
