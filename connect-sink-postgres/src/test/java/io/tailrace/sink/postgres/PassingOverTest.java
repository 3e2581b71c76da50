package io.tailrace.sink.postgres;

import static io.tailrace.sink.postgres.LocalSink.apply;
import static io.tailrace.sink.postgres.LocalSink.failure;
import static io.tailrace.sink.postgres.LocalSink.settings;
import static io.tailrace.sink.postgres.TestLog.describe;
import static io.tailrace.sink.postgres.TestLog.insert;
import static io.tailrace.sink.postgres.TestLog.table;
import static io.tailrace.sink.postgres.TestLog.update;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Table;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What stops the sink is passed over once the log has made it needless, and not before. */
class PassingOverTest {
  private static final Table ORDERS = table("1", "shop.orders", "id integer*", "note text");
  private static final Table STOCK = table("2", "shop.stock", "id integer*", "note text");
  private static final Table VISITS = table("3", "public.visits", "page text");
  private static final String STATES = "SELECT name, state FROM tailrace.table_status ORDER BY 1";

  @AutoClose private final TestDatabase target = TestServer.shared().createDatabase();
  private final TestLog log = new TestLog("shop");
  private final Map<String, String> settings = settings(target);

  @BeforeEach
  void mirror() {
    log.copy(ORDERS, "1|one");
    log.copy(STOCK, "1|one");
    log.copy(VISITS, "home");
    apply(settings, log);
  }

  @Test
  void aResyncGetsPastDriftOnlyInItsOwnTables() {
    target.execute("DELETE FROM shop.orders", "DELETE FROM shop.stock");
    log.transaction(update(ORDERS, "1|uno"), insert(VISITS, "cart"));
    log.transaction(insert(STOCK, "2|two"), update(STOCK, "1|uno"), insert(VISITS, "exit"));
    assertThat(failure(settings, log)).contains("shop.orders", "no such row", "tailrace resync");

    log.resync(ORDERS);
    log.copy(ORDERS, "1|uno");
    assertThat(failure(settings, log)).contains("shop.stock", "no such row");

    target.execute("INSERT INTO shop.stock VALUES (1, 'one')");
    apply(settings, log);
    assertThat(target.query("TABLE shop.orders")).containsExactly("1|uno");
    assertThat(target.query("TABLE shop.stock ORDER BY 1")).containsExactly("1|uno", "2|two");
    assertThat(target.query("TABLE visits ORDER BY 1")).containsExactly("cart", "exit", "home");
    assertThat(target.query(STATES)).allMatch(state -> state.endsWith("live"));
  }

  @Test
  void aDropGetsPastDriftInAUnitOfManyFrames() {
    target.execute("DELETE FROM shop.orders");
    log.beginTransaction(
        IntStream.range(0, 2000).mapToObj(n -> insert(VISITS, "page " + n)).toList());
    log.endTransaction(update(ORDERS, "1|uno"));
    log.transaction(new Entry.Describe(List.of(new Description.Dropped(ORDERS.id()))));

    apply(settings, log);

    assertThat(target.queryOne("SELECT count(*), to_regclass('shop.orders') FROM visits"))
        .isEqualTo("2001|null");
    assertThat(target.query(STATES)).containsExactly("public.visits|live", "shop.stock|live");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "DROP TABLE shop.orders",
        "DROP SCHEMA shop CASCADE",
        "ALTER TABLE shop.orders RENAME TO elsewhere",
        "ALTER TABLE shop.orders DROP note"
      })
  void aResyncMendsWhatWasDoneToATableOfTheTarget(String damage) {
    target.execute(damage);
    Table renamed = table("1", "shop.orders", "id integer*", "memo text", "total integer");
    log.transaction(update(ORDERS, "1|uno"), insert(VISITS, "cart"));
    log.transaction(describe(renamed), insert(renamed, "2|two|5"));
    log.resync(ORDERS, STOCK);
    log.copy(renamed, "1|uno|\\N", "2|two|5");
    log.copy(STOCK, "1|one");
    log.transaction(update(renamed, "2|due|6"));

    apply(settings, log);

    assertThat(target.query("SELECT id, memo, total FROM shop.orders ORDER BY 1"))
        .containsExactly("1|uno|null", "2|due|6");
    assertThat(target.query("TABLE shop.stock")).containsExactly("1|one");
    assertThat(target.query("TABLE visits")).hasSize(2);
    assertThat(
            target.query(
                "SELECT FROM pg_constraint WHERE contype = 'p' AND conrelid = 'shop.orders'::regclass"))
        .hasSize(1);
  }

  @Test
  void aTableThatIsDroppedOnTheTargetIsBrokenWhileTheOthersFlow() {
    target.execute("DROP TABLE shop.orders");
    String broken = "SELECT name, cause FROM tailrace.table_status WHERE state = 'broken'";
    assertThat(target.queryOne(broken)).contains("shop.orders", "dropped", "tailrace resync");
    assertThat(target.queryOne("SELECT live_tables, broken_tables FROM tailrace.status"))
        .isEqualTo("2|1");

    try (LocalSink sink = new LocalSink(settings, log)) {
      sink.catchUp();
      target.execute("DROP TABLE shop.stock");
      log.transaction(update(ORDERS, "1|uno"), update(STOCK, "1|uno"), insert(VISITS, "cart"));
      sink.catchUp();
      assertThat(sink.metrics().getBrokenTables()).isEqualTo(2);
    }

    assertThat(target.query("TABLE visits")).hasSize(2);
    assertThat(failure(settings, log)).contains("shop.orders", "shop.stock", "dropped", "resync");
  }

  @Test
  void aColumnWithASystemColumnsNameBreaksItsTable() {
    log.copy(table("4", "public.tiles", "id integer*", "xmin real"), "1|0");
    log.transaction(insert(VISITS, "cart"));

    assertThat(failure(settings, log)).contains("public.tiles", "xmin", "system column");
    assertThat(target.query("TABLE visits")).hasSize(2);
  }

  @Test
  void aResyncOfAllTablesGetsPastWhatConcernsNone() {
    log.records.add("not a frame");
    log.transaction(insert(VISITS, "cart"));
    assertThat(failure(settings, log)).contains("cannot be read");

    log.resyncAll();
    log.copy(ORDERS, "1|one");
    log.copy(STOCK, "1|one");
    log.copy(VISITS, "home", "cart");
    apply(settings, log);

    assertThat(target.query("TABLE visits ORDER BY 1")).containsExactly("cart", "home");
    assertThat(target.query(STATES)).allMatch(state -> state.endsWith("live"));
  }
}
