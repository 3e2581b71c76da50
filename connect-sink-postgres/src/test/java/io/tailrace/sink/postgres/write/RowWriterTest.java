package io.tailrace.sink.postgres.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.model.Change.Operation;
import io.tailrace.core.model.Row;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.sink.postgres.write.WriterFixture.Handle;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** How rows are found and written, whatever the table is like. */
class RowWriterTest {
  private static TestDatabase db;
  private WriterFixture sink;

  @BeforeAll
  static void createDatabase() {
    db = TestServer.shared().createDatabase();
  }

  @BeforeEach
  void open() throws SQLException {
    sink = new WriterFixture(db, false);
  }

  @AfterEach
  void close() throws SQLException {
    sink.close();
    assertThat(sink.refusals).extracting(RefusedRow::reason).isEmpty();
  }

  @Test
  void valuesAndNamesStayDataOnEveryPath() throws SQLException {
    db.execute("CREATE TABLE \"a \"\"b\"\"; ?\" (\"k?'\" text PRIMARY KEY, \"{v};\n%s\" text)");
    Handle table = sink.table("a \"b\"; ?", "k?',{v};\n%s", "k?'");
    List<String> odd =
        List.of(
            "", "NULL", "\\N", "\\U", "\\.", "\"", "\\", "{a,b}", " x ", "'; --", "a\tb\r\n", "😀");
    for (String value : odd) {
      table.insert(Row.of(value, value).text());
    }
    sink.commit();
    for (String value : odd) {
      table.update(Row.of(value, value + value).text());
    }
    sink.commit();
    assertThat(db.query("TABLE \"a \"\"b\"\"; ?\""))
        .containsExactlyInAnyOrderElementsOf(odd.stream().map(v -> v + "|" + v + v).toList());

    for (String value : odd) {
      table.delete(Row.of(value, null).text());
    }
    sink.commit();
    assertThat(db.query("TABLE \"a \"\"b\"\"; ?\"")).isEmpty();
  }

  @Test
  void aNumberIsOneKeyHoweverItIsSpelled() throws SQLException {
    db.execute(
        "CREATE TABLE priced (n numeric, r real, d float8, t text, PRIMARY KEY (n, r, d, t))");
    Handle table = sink.table("priced", "n,r,d,t", "n,r,d,t");
    table.write(Operation.UPSERT, "1.50|1.0|1e+3|1.0", "1.50|1.0|1e+3|1", "NaN|0|Infinity|x");
    table.write(Operation.DELETE_IF_PRESENT, "1.5|1|1000|1.0", "NaN|-0|Infinity|x");
    sink.commit();
    assertThat(db.query("SELECT t FROM priced")).containsExactly("1");
  }

  @Test
  void updatesGoInKeyOrderUnlessAnotherUniqueIndexNeedsTheSources() throws SQLException {
    for (String name : List.of("free", "ranked")) {
      db.execute(
          "CREATE TABLE %s (id int PRIMARY KEY, rank int %s)"
              .formatted(name, name.equals("ranked") ? "UNIQUE" : ""),
          "INSERT INTO " + name + " VALUES (10, 1), (2, 2), (9, 3)");
      sink.table(name, "id,rank", "id").update("10|0", "2|1", "9|2");
      sink.commit();
    }

    assertThat(db.query("SELECT id FROM free ORDER BY ctid")).containsExactly("2", "9", "10");
    assertThat(db.query("SELECT id FROM ranked ORDER BY ctid")).containsExactly("10", "2", "9");
    assertThat(db.queryOne("SELECT count(DISTINCT cmin::text) FROM ranked")).isEqualTo("1");
  }

  @Test
  void deletesAreOneStatementWhateverTheKeysType() throws SQLException {
    db.execute(
        "CREATE EXTENSION ltree",
        "CREATE TYPE stage AS ENUM ('new', 'it''s, \"done\"', 'NULL')",
        "CREATE DOMAIN known AS stage",
        "CREATE DOMAIN strict AS known",
        "CREATE TABLE staged (a stage, b stage[], c strict, d known[], e ltree, f bit(3), g char(3), n int, PRIMARY KEY (a, b, c, d, e, f, g))",
        "INSERT INTO staged SELECT k, ARRAY[k], k, ARRAY[k], 'x.y', '011', 'ab', 0 FROM unnest(enum_range(NULL::stage)) k",
        "CREATE SEQUENCE statements",
        "CREATE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN PERFORM nextval('public.statements'); RETURN NULL; END$$",
        "CREATE TRIGGER tally AFTER DELETE ON staged EXECUTE FUNCTION tally()",
        "ALTER TABLE staged ENABLE ALWAYS TRIGGER tally");
    Handle table = sink.table("staged", "a,b,c,d,e,f,g,n", "a,b,c,d,e,f,g");

    table.update("new|{new}|new|{new}|x.y|011|ab |7");
    table.delete(
        "NULL|{\"NULL\"}|NULL|{\"NULL\"}|x.y|011|ab |\\U",
        "it's, \"done\"|{\"it's, \\\\\"done\\\\\"\"}|it's, \"done\"|{\"it's, \\\\\"done\\\\\"\"}|x.y|011|ab |\\U");
    sink.commit();

    assertThat(db.query("SELECT a, n FROM staged")).containsExactly("new|7");
    assertThat(db.queryOne("SELECT last_value FROM statements")).isEqualTo("1");
  }

  @Test
  void unsentValuesSurviveMergesAndKeyChanges() throws SQLException {
    db.execute(
        "CREATE TABLE toast (id int PRIMARY KEY, n int, body text)",
        "INSERT INTO toast VALUES (1, 0, 'one'), (2, 0, 'two'), (3, 0, 'three')");
    Handle table = sink.table("toast", "id,n,body", "id");

    table.change("1|\\U|\\U", "10|1|\\U");
    table.change("2|\\U|\\U", "1|1|\\U");
    table.change("10|\\U|\\U", "2|1|\\U");
    table.update("3|1|new", "3|2|\\U");
    table.change("3|\\U|\\U", "\\U|3|\\U");
    table.insert("4|0|four");
    table.change("4|\\U|\\U", "5|1|\\U");
    sink.commit();

    assertThat(db.query("TABLE toast ORDER BY id"))
        .containsExactly("1|1|two", "2|1|one", "3|3|new", "5|1|four");
  }

  @Test
  void keylessRowsAreMatchedByTheirTextOneEach() throws SQLException {
    db.execute(
        "CREATE TABLE visit (n numeric, detail json, spot point)",
        "INSERT INTO visit VALUES (1.0, '{}', '(1,1)'), (1.0, '{}', '(1,1)'), (1.0, '{}', '(1,1)'), (1.00, '{}', '(1,1)'), (NULL, NULL, NULL), (NULL, NULL, NULL)");
    Handle table = sink.table("visit", "n,detail,spot", "");

    table.delete("1.0|{}|(1,1)", "1.0|{}|(1,1)");
    sink.commit();
    table.change("\\N|\\N|\\N", "2|\\U|\\N");
    sink.commit();

    assertThat(db.query("TABLE visit"))
        .containsExactlyInAnyOrder(
            "1.0|{}|(1,1)", "1.00|{}|(1,1)", "null|null|null", "2|null|null");
  }

  @Test
  void rowsThatShareADeferrableKeyAreToldApart() throws SQLException {
    db.execute(
        "CREATE TABLE shifted (id int PRIMARY KEY DEFERRABLE, v text)",
        "INSERT INTO shifted VALUES (1, 'a'), (2, 'b')");
    Handle table = sink.fullIdentity("shifted", "id,v", "id");

    table.change("1|a", "2|a");
    sink.writer.flush();
    table.change("2|b", "3|b");
    sink.commit();

    assertThat(db.query("TABLE shifted ORDER BY id")).containsExactly("2|a", "3|b");
  }

  @Test
  void identityValuesAreTheSourcesAndOwnColumnsStay() throws SQLException {
    db.execute(
        "CREATE TABLE receipt (code text PRIMARY KEY, number int GENERATED ALWAYS AS IDENTITY, body text, twice int GENERATED ALWAYS AS (number * 2) STORED, own text)",
        "CREATE TABLE bare (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY)");
    Handle receipt = sink.table("receipt", "code,number,body,twice", "code");
    Handle bare = sink.table("bare", "id", "id");
    receipt.insert("a|7|x|0", "b|8|y|0", "c|9|z|0");
    bare.insert("5", "6");
    sink.commit();
    db.execute("UPDATE receipt SET own = 'mine'");

    receipt.update("a|70|\\U|0");
    receipt.change("b|\\U|\\U|\\U", "bb|8|y|0");
    receipt.write(Operation.UPSERT, "c|90|zz|0");
    bare.update("5");
    bare.change("6", "60");
    bare.write(Operation.UPSERT, "5");
    sink.commit();

    assertThat(db.query("TABLE receipt ORDER BY code"))
        .containsExactly("a|70|x|140|mine", "bb|8|y|16|mine", "c|90|zz|180|mine");
    assertThat(db.query("TABLE bare ORDER BY id")).containsExactly("5", "60");
  }

  @Test
  void inheritingTablesAreLeftAloneAndPartitionsAreReached() throws SQLException {
    db.execute(
        "CREATE TABLE vehicle (id int PRIMARY KEY, v text)",
        "CREATE TABLE truck () INHERITS (vehicle)",
        "CREATE TABLE trip (vehicle int REFERENCES vehicle)",
        "INSERT INTO vehicle VALUES (1, 'cart'), (2, 'sled')",
        "INSERT INTO truck VALUES (1, 'tipper'), (2, 'tanker')",
        "CREATE TABLE split (id int PRIMARY KEY, v text) PARTITION BY LIST (id)",
        "CREATE TABLE split1 PARTITION OF split FOR VALUES IN (1)",
        "CREATE TABLE split2 PARTITION OF split DEFAULT",
        "INSERT INTO split VALUES (1, 'a'), (2, 'b')");
    Handle vehicle = sink.table("vehicle", "id,v", "id");

    vehicle.update("1|wagon");
    vehicle.delete("2|\\U");
    sink.writer.truncate(List.of(vehicle.target), null);
    vehicle.insert("3|canoe");
    sink.table("split", "id,v", "id").update("2|c");
    sink.commit();

    assertThat(db.query("TABLE vehicle ORDER BY id"))
        .containsExactly("1|tipper", "2|tanker", "3|canoe");
    assertThat(db.query("TABLE split ORDER BY id")).containsExactly("1|a", "2|c");
  }

  @Test
  void rowsAreFoundByIndexHoweverWrongTheStatistics() throws SQLException {
    db.execute(
        "CREATE TABLE queue (id int PRIMARY KEY, v int) WITH (autovacuum_enabled = off)",
        "INSERT INTO queue VALUES (0, 0)",
        "ANALYZE queue");
    Handle table = sink.table("queue", "id,v", "id");
    for (int i = 0; i < 10; i++) {
      table.update("0|" + i);
      sink.writer.flush();
    }
    for (int id = 1; id <= 2000; id++) {
      table.insert(id + "|0");
    }
    sink.writer.flush();

    table.update("5|1", "6|1");
    table.delete("7|\\U");
    sink.writer.flush();

    List<String> read =
        Queries.texts(
            sink.connection,
            "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'queue'");
    assertThat(Integer.parseInt(read.get(0))).isBetween(1, 40);
  }
}
