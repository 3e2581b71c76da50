package io.tailrace.sink.postgres.schema;

import static io.tailrace.sink.postgres.schema.Replay.options;
import static io.tailrace.sink.postgres.schema.Replay.table;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.model.Description;
import io.tailrace.core.model.Table;
import io.tailrace.sink.postgres.config.DdlMode;
import io.tailrace.sink.postgres.config.Naming;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import io.tailrace.sink.postgres.schema.model.SchemaOptions;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Tables of sources that describe only columns and a key. */
class PlainTablesTest {
  private static final Table ORDERS = table("1", "dbo.orders", "1 id integer*", "2 note text");
  private Replay replay;

  @BeforeEach
  void open() throws SQLException {
    replay = new Replay(options(DdlMode.TABLES, Naming.SAME));
  }

  @AfterEach
  void close() throws SQLException {
    replay.close();
  }

  @Test
  void aFirstCopyBecomesTheTableWithoutWritingItsRowsOrItsKeyAgain() throws SQLException {
    String files =
        "SELECT relfilenode FROM pg_class WHERE relname ~ '^(copy_|orders)' ORDER BY relkind";
    replay.describe(ORDERS);
    replay.beginCopy(ORDERS, "(1, 'a'), (2, 'b')");
    String staging =
        replay.target.queryOne("SELECT name FROM tailrace.objects WHERE kind = 'copy'");
    replay.target.execute(
        "CREATE UNIQUE INDEX " + staging + "_key ON tailrace." + staging + " (id)");
    replay.target.execute(
        "ALTER DEFAULT PRIVILEGES IN SCHEMA dbo GRANT SELECT ON TABLES TO PUBLIC");
    List<String> loaded = replay.target.query(files);
    assertThat(replay.target.queryOne("SELECT to_regclass('dbo.orders')")).isEqualTo("null");

    replay.endCopy(ORDERS);

    assertThat(replay.target.query(files)).hasSize(2).isEqualTo(loaded);
    assertThat(replay.shape("dbo.orders")).isEqualTo("id integer, note text; PRIMARY KEY (id)");
    assertThat(replay.rows("dbo.orders")).containsExactly("1|a", "2|b");
    assertThat(
            replay.target.queryOne("SELECT has_table_privilege('public', 'dbo.orders', 'SELECT')"))
        .isEqualTo("t");
  }

  @Test
  void itemsThatWereStoredWithoutTraitsGetThemAndAreNotBuiltAgain() throws SQLException {
    String key = "SELECT state FROM tailrace.objects WHERE id = '1 key'";
    String index = "SELECT indexrelid::oid FROM pg_index WHERE indrelid = 'dbo.orders'::regclass";
    replay.copy(ORDERS, "(1, 'a')");
    String current = replay.target.queryOne(key);
    String built = replay.target.queryOne(index);
    replay.target.execute(
        """
        UPDATE tailrace.objects SET state = regexp_replace(
          replace(state, ',"traits":["PLAIN_KEY"]', ''), '"revision":[0-9]+', '"revision":3')""");
    assertThat(replay.target.queryOne(key)).doesNotContain("PLAIN_KEY");

    replay.transaction(schema -> {});

    assertThat(replay.target.queryOne(key)).contains("PLAIN_KEY").isEqualTo(current);
    assertThat(replay.target.queryOne(index)).isEqualTo(built);
  }

  @Test
  void followsSwappedNamesAndChangedColumnsAndKeys() throws SQLException {
    replay.copy(
        table("1", "dbo.a", "1 id integer*", "2 x text", "3 y text", "4 z text"),
        "(1, 'x', 'y', 'z')");
    replay.copy(table("2", "dbo.b", "1 id integer*"), "(2)");

    replay.describe(
        table("1", "dbo.b", "1 id bigint", "2 y text*", "3 x text", "5 z integer"),
        table("2", "dbo.a", "1 id integer*"));
    replay.describe(table("2", "old.b", "1 id integer*"));

    assertThat(replay.shape("dbo.b"))
        .isEqualTo("id bigint, y text, x text, z integer; PRIMARY KEY (y)");
    assertThat(replay.rows("dbo.b")).containsExactly("1|x|y|null");
    assertThat(replay.rows("old.b")).containsExactly("2");

    replay.describe(new Description.Dropped("1"), new Description.Dropped("never seen"));
    assertThat(replay.target.queryOne("SELECT to_regclass('dbo.b')")).isEqualTo("null");
  }

  @Test
  void staleRowsKeepTheirShapeUntilTheirReplacementEnds() throws SQLException {
    replay.copy(ORDERS, "(1, 'yes'), (2, 'yes')");
    replay.target.execute("CREATE VIEW dbo.ids AS SELECT id FROM dbo.orders");
    Table changed = table("1", "dbo.sales", "1 id integer", "2 amount integer*");
    replay.invalidate(ORDERS);
    replay.describe(changed);
    replay.beginCopy(changed, "(1, 10), (3, 30)");
    assertThat(replay.shape("dbo.sales")).isEqualTo("id integer, amount text");
    assertThat(replay.rows("dbo.sales")).containsExactly("1|yes", "2|yes");

    replay.endCopy(changed);

    assertThat(replay.shape("dbo.sales"))
        .isEqualTo("id integer, amount integer; PRIMARY KEY (amount)");
    assertThat(replay.rows("dbo.ids")).containsExactly("1", "3");
    assertThat(replay.target.query("SELECT FROM pg_class WHERE relname ~ '^copy_'")).isEmpty();
  }

  @Test
  void fillsTheUsersTableAndLeavesWhatTheUserAdded() throws SQLException {
    replay.target.execute(
        "CREATE SCHEMA dbo; CREATE TABLE dbo.orders (id bigint PRIMARY KEY, mine int DEFAULT 7)",
        "INSERT INTO dbo.orders VALUES (9)");
    replay.restartWith(new SchemaOptions(DdlMode.TABLES, Naming.SAME, false, true, null));
    replay.copy(ORDERS, "(1, 'a')");

    assertThat(replay.shape("dbo.orders"))
        .isEqualTo("id bigint, mine integer, note text; PRIMARY KEY (id)");
    assertThat(replay.rows("dbo.orders")).containsExactly("1|7|a");
  }

  @Test
  void refusesAColumnThatWouldRoundAlsoBehindADomain() throws SQLException {
    Table prices = table("1", "public.prices", "1 amount numeric(19,4)");
    replay.target.execute(
        "CREATE DOMAIN cents AS numeric(19,2); CREATE TABLE prices (amount cents)");
    replay.beginCopy(prices, "(1.2345)");

    assertThatThrownBy(() -> replay.endCopy(prices))
        .hasMessageContainingAll("public.prices", "amount", "would round");
    replay.target.execute("ALTER TABLE prices ALTER amount TYPE numeric(19,4)");
    replay.endCopy(prices);
    assertThat(replay.rows("prices")).containsExactly("1.2345");
  }

  @Test
  void afterStartingOverGoesByNamesAndShedsOnlyItsOwnColumns() throws SQLException {
    replay.copy(
        table("1", "dbo.orders", "1 id integer*", "2 note text", "3 gone text"), "(1, 'a', 'b')");
    replay.copy(table("2", "dbo.other", "1 id integer*"), "(5)");
    replay.target.execute("ALTER TABLE dbo.orders ADD mine int");
    replay.transaction(TargetSchema::startOver);

    replay.describe(new Description.Dropped("1"));
    replay.copy(table("2", "dbo.orders", "7 note integer*", "8 id integer"), "(4, 2)");

    assertThat(replay.shape("dbo.orders"))
        .isEqualTo("id integer, note integer, mine integer; PRIMARY KEY (note)");
    assertThat(replay.rows("dbo.orders")).containsExactly("2|4|null");
    assertThat(replay.rows("dbo.other")).containsExactly("5");
  }

  @Test
  void mapsAndFoldsNamesAndRefusesCollisions() throws SQLException {
    SchemaOptions folding = options(DdlMode.TABLES, new Naming(Map.of("dbo", "public"), true));
    replay.restartWith(folding);
    replay.copy(table("1", "dbo.Orders", "1 ID integer*"), "(1)");
    assertThat(replay.shape("public.orders")).isEqualTo("id integer; PRIMARY KEY (id)");

    assertThatThrownBy(() -> replay.copy(table("2", "public.orders", "1 id integer*"), "(2)"))
        .hasMessageContainingAll("public.orders", "collides", "dbo.Orders");
    assertThatThrownBy(() -> replay.copy(table("3", "dbo.t", "1 a text", "2 A text"), "(1, 2)"))
        .hasMessageContainingAll("dbo.t", "collide");
    replay.describe(table("4", "tailrace.t", "1 a text"));
    replay.transaction(
        schema -> assertThat(schema.obstacle("4")).get().asString().contains("reserved"));
    Replay other = new Replay(replay.target, "other", folding);
    assertThatThrownBy(() -> other.copy(table("1", "dbo.ORDERS", "1 id integer*"), "(3)"))
        .hasMessageContainingAll("collides", "topic log");
    assertThat(replay.rows("public.orders")).containsExactly("1");
    other.close();
  }

  @Test
  void withSoftDeletesAReplacementMarksTheRowsThatItLacks() throws SQLException {
    replay.restartWith(new SchemaOptions(DdlMode.TABLES, Naming.SAME, true, false, null));
    String rows = "SELECT id, note, _cdc_deleted, _cdc_lsn FROM dbo.orders ORDER BY id";
    replay.copy(ORDERS, "(1, '10'), (2, '20')");
    Table changed = table("1", "dbo.orders", "1 id bigint*", "2 note integer");
    replay.invalidate(ORDERS);
    replay.copy(changed, "(2, 21), (3, 30)");
    assertThat(replay.target.query(rows))
        .containsExactly("1|10|t|0/42", "2|21|f|null", "3|30|f|null");

    replay.invalidate(ORDERS);
    replay.copy(changed, "(1, 11)");
    assertThat(replay.target.query(rows))
        .containsExactly("1|11|f|null", "2|21|t|0/42", "3|30|t|0/42");

    replay.restartWith(options(DdlMode.TABLES, Naming.SAME));
    assertThatThrownBy(() -> replay.describe(changed)).hasMessageContaining("delete.mode=soft");
  }

  @Test
  void aRefusedCommandIsThrownOrSetAsideAndTriedAgainAfterARestart() throws SQLException {
    replay.copy(ORDERS, "(1, 'a')");
    replay.target.execute("CREATE VIEW dbo.ids AS SELECT id FROM dbo.orders");
    Table wider = table("1", "dbo.orders", "1 id bigint*", "2 note text", "3 more text");
    assertThatThrownBy(() -> replay.describe(wider))
        .hasMessageContainingAll("table dbo.orders", "TYPE bigint", "dbo.ids", "restart the task");

    List<SchemaException> refused = new ArrayList<>();
    replay.restartWith(new SchemaOptions(DdlMode.TABLES, Naming.SAME, false, false, refused::add));
    replay.describe(wider);
    assertThat(refused).extracting(SchemaException::object).containsExactly("table dbo.orders");
    assertThat(replay.shape("dbo.orders")).startsWith("id integer, note text, more text");

    replay.target.execute("DROP VIEW dbo.ids");
    replay.describe();
    assertThat(replay.shape("dbo.orders")).startsWith("id bigint");
  }

  @Test
  void withDdlModeNoneOnlyRowsChange() throws SQLException {
    replay.restartWith(options(DdlMode.NONE, Naming.SAME));
    replay.beginCopy(ORDERS, "(1, 'a')");
    assertThatThrownBy(() -> replay.endCopy(ORDERS))
        .hasMessageContainingAll("dbo.orders", "ddl.mode=none");

    replay.target.execute("CREATE SCHEMA dbo; CREATE TABLE dbo.orders (note varchar(5), id int)");
    replay.endCopy(ORDERS);
    replay.describe(table("1", "dbo.orders", "1 id bigint*"));
    replay.describe(new Description.Dropped("1"));

    assertThat(replay.shape("dbo.orders")).isEqualTo("note character varying(5), id integer");
    assertThat(replay.rows("dbo.orders")).containsExactly("a|1");
  }
}
