package io.tailrace.sink.postgres;

import static io.tailrace.sink.postgres.LocalSink.apply;
import static io.tailrace.sink.postgres.LocalSink.failure;
import static io.tailrace.sink.postgres.LocalSink.settings;
import static io.tailrace.sink.postgres.TestLog.describe;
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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of a schema change or a truncate that the target does not take. */
class RefusedCommandsTest {
  private static final Table ORDERS = table("1", "public.orders", "id integer*", "note text");
  private static final Table VISITS = table("2", "public.visits", "page text");
  private static final String LETTERS =
      "SELECT operation, object FROM tailrace.dead_letters ORDER BY id";

  @AutoClose private final TestDatabase target = TestServer.shared().createDatabase();
  private final TestLog log = new TestLog("shop");
  private final Map<String, String> failing = settings(target);
  private final Map<String, String> quarantining = settings(target, "on.row.error=quarantine");

  @BeforeEach
  void mirror() {
    log.copy(ORDERS, "1|one");
    log.copy(VISITS, "home");
    apply(failing, log);
  }

  @Test
  void aColumnThatCannotBeDroppedIsSetAsideAndNoCopyHidesThat() {
    target.execute("CREATE VIEW notes AS SELECT note FROM orders");
    Table narrow = table("1", "public.orders", "id integer*");
    log.transaction(describe(narrow), insert(narrow, "2"), insert(VISITS, "cart"));

    assertThat(failure(failing, log)).contains("table public.orders", "DROP COLUMN", "restart");
    apply(quarantining, log);
    log.transaction(insert(narrow, "3"));
    apply(quarantining, log);

    assertThat(target.query("SELECT id FROM orders ORDER BY 1")).containsExactly("1", "2", "3");
    assertThat(target.query("TABLE visits ORDER BY 1")).containsExactly("cart", "home");
    assertThat(target.query(LETTERS)).containsExactly("ddl|table public.orders");
    assertThat(target.queryOne("SELECT statement, cause FROM tailrace.dead_letters"))
        .contains("DROP COLUMN", "view public.notes depends");

    log.copy(narrow, "1");
    apply(quarantining, log);
    assertThat(target.query("TABLE orders")).containsExactly("1|null");
    assertThat(target.query(LETTERS)).containsExactly("ddl|table public.orders");

    // A command that fails again stops no sink, and ids that start over do not lose it.
    log.startOver();
    log.copy(table("2", "public.orders", "id integer*"), "1");
    apply(failing, log);
    assertThat(target.query(LETTERS)).containsExactly("ddl|table public.orders");

    target.execute("DROP VIEW notes");
    apply(failing, log);
    assertThat(target.query("TABLE orders")).containsExactly("1");
    assertThat(target.query(LETTERS)).isEmpty();
  }

  @Test
  void aColumnStaysOnceItsLetterIsDeleted() {
    target.execute("CREATE VIEW notes AS SELECT note FROM orders");
    Table narrow = table("1", "public.orders", "id integer*");
    log.transaction(describe(narrow));
    apply(quarantining, log);
    assertThat(target.query(LETTERS)).containsExactly("ddl|table public.orders");

    target.execute("DELETE FROM tailrace.dead_letters", "DROP VIEW notes");
    log.transaction(insert(narrow, "2"));
    apply(failing, log);
    assertThat(target.query("TABLE orders ORDER BY 1")).containsExactly("1|one", "2|null");

    log.resync(narrow);
    log.copy(narrow, "2");
    apply(failing, log);
    assertThat(target.query("SELECT id, note FROM orders")).containsExactly("2|null");
    assertThat(target.query(LETTERS)).isEmpty();
  }

  @Test
  void aColumnThatCannotBeAddedIsSetAsideOnceUntilACopyMendsIt() {
    Table wide = table("1", "public.orders", "id integer*", "note text", "total integer");
    target.execute("CREATE TABLE archive (total text) INHERITS (orders)");
    log.transaction(describe(wide), insert(wide, "2|two|5"), insert(VISITS, "cart"));
    apply(quarantining, log);
    log.transaction(insert(VISITS, "exit"));
    apply(quarantining, log);

    assertThat(target.query("TABLE visits")).hasSize(3);
    assertThat(target.query(LETTERS))
        .containsExactly("ddl|table public.orders", "insert|table public.orders");

    target.execute("DROP TABLE archive");
    log.copy(wide, "1|one|0", "2|two|5");
    apply(quarantining, log);
    assertThat(target.query("TABLE orders ORDER BY 1")).containsExactly("1|one|0", "2|two|5");
    assertThat(target.query(LETTERS)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"VIEW fresh AS SELECT 1 AS id", "TYPE fresh AS ENUM ()"})
  void aTableThatCannotBeCreatedIsSetAsideWithItsRows(String obstacle) {
    target.execute("CREATE " + obstacle);
    Table fresh = table("3", "public.fresh", "id integer*");
    log.transaction(
        describe(fresh), new Entry.Create("3"), insert(fresh, "1"), insert(VISITS, "cart"));

    assertThat(failure(failing, log)).contains("table public.fresh", "Rename");
    apply(quarantining, log);
    log.transaction(new Entry.Truncate(List.of(fresh.layout())), insert(fresh, "2"));
    apply(quarantining, log);

    assertThat(target.query("TABLE visits ORDER BY 1")).containsExactly("cart", "home");
    assertThat(target.query(LETTERS))
        .containsExactly(
            "ddl|table public.fresh", "insert|table public.fresh", "insert|table public.fresh");

    target.execute("DROP " + obstacle.substring(0, obstacle.indexOf(" AS")));
    log.copy(fresh, "2");
    log.transaction(insert(fresh, "3"));
    apply(quarantining, log);
    assertThat(target.query("TABLE fresh ORDER BY 1")).containsExactly("2", "3");
    assertThat(target.query(LETTERS)).isEmpty();
  }

  @Test
  void aRefusedTruncateSparesOnlyItsOwnTable() {
    target.execute(
        "CREATE FUNCTION veto() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'kept'; END$$",
        "CREATE TRIGGER veto BEFORE TRUNCATE OR DELETE ON orders EXECUTE FUNCTION veto()",
        "ALTER TABLE orders ENABLE ALWAYS TRIGGER veto");
    log.transaction(new Entry.Truncate(List.of(ORDERS.layout(), VISITS.layout())));

    assertThat(failure(failing, log)).contains("Cannot empty", "orders", "kept", "restart");
    apply(quarantining, log);

    assertThat(target.query("TABLE orders")).containsExactly("1|one");
    assertThat(target.query("TABLE visits")).isEmpty();
    assertThat(target.query(LETTERS)).containsExactly("truncate|table public.orders");
  }
}
