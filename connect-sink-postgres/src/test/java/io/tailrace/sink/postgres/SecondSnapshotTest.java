package io.tailrace.sink.postgres;

import static io.tailrace.sink.postgres.LocalSink.apply;
import static io.tailrace.sink.postgres.LocalSink.failure;
import static io.tailrace.sink.postgres.LocalSink.settings;
import static io.tailrace.sink.postgres.TestLog.delete;
import static io.tailrace.sink.postgres.TestLog.table;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.model.Table;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A second snapshot writes the rows that differ, and no others. Their xmin tells which. */
class SecondSnapshotTest {
  private static final Table NOTES = table("1", "public.batch", "id integer*", "removed text");

  @AutoClose private final TestDatabase target = TestServer.shared().createDatabase();
  private final TestLog log = new TestLog("shop");
  private String[] options = {};

  @Test
  void valuesThatAreEqualButNotTheSameAreWritten() {
    target.execute("CREATE EXTENSION citext");
    List<List<String>> pairs =
        List.of(
            List.of("numeric", "1.0", "1.00"),
            List.of("double precision", "0", "-0"),
            List.of("public.citext", "a", "A"),
            List.of("json", "[1,2]", "[1, 2]"),
            List.of("text", "\\N", ""),
            List.of("bpchar", "a", "a "),
            List.of("interval", "1 day", "24:00:00"),
            List.of("point", "(1,2)", "(2,1)"),
            List.of("integer[]", "{1}", "[0:0]={1}"),
            List.of("aclitem", "postgres=r/postgres", "postgres=w/postgres"));
    List<String> columns = new ArrayList<>(List.of("id integer*"));
    pairs.forEach(pair -> columns.add("c" + columns.size() + " " + pair.get(0)));
    Table table = table("1", "public.batch", columns.toArray(String[]::new));
    String[] before = new String[pairs.size() + 1];
    String[] after = new String[before.length];
    for (int id = 0; id < before.length; id++) {
      before[id] = after[id] = String.valueOf(id);
      for (int column = 1; column <= pairs.size(); column++) {
        before[id] += "|" + pairs.get(column - 1).get(1);
        after[id] += "|" + pairs.get(column - 1).get(column == id ? 2 : 1);
      }
    }
    copy(table, before);

    assertThat(keptBy(table, after)).containsExactly("0");
    assertThat(target.query("TABLE batch ORDER BY id"))
        .isEqualTo(Stream.of(after).map(row -> row.replace("\\N", "null")).toList());
  }

  @Test
  void rowsWithoutAKeyAreCounted() {
    Table table = table("1", "public.batch", "id integer");
    copy(table, "1", "1", "1", "2", "3", "3", "4", "\\N");

    assertThat(keptBy(table, "1", "2", "2", "2", "3", "3", "5", "\\N"))
        .containsExactly("1", "2", "3", "3", "null");
    assertThat(target.query("TABLE batch ORDER BY id"))
        .containsExactly("1", "2", "2", "2", "3", "3", "5", "null");
  }

  @Test
  void aLargeTableDoesNotGrowAndItsUniqueValuesMayChangePlaces() {
    String rest =
        IntStream.rangeClosed(3, 3000)
            .mapToObj(id -> id + "|" + id + "x".repeat(1900))
            .collect(Collectors.joining("\n"));
    copy(NOTES, "1|one", rest, "2|two");
    target.execute(
        "CREATE UNIQUE INDEX ON batch (removed)",
        "ALTER TABLE batch DROP CONSTRAINT batch_pkey",
        "ALTER TABLE batch ALTER id DROP NOT NULL",
        "INSERT INTO batch VALUES (3, 'twice'), (NULL, 'stray')");
    String pages = "SELECT pg_relation_size('batch') / 8192";
    int size = Integer.parseInt(target.queryOne(pages));

    assertThat(keptBy(NOTES, "1|two", rest, "2|one")).hasSize(2998);
    assertThat(target.query("SELECT * FROM batch WHERE length(removed) < 9 ORDER BY id"))
        .containsExactly("1|two", "2|one");
    assertThat(Integer.parseInt(target.queryOne(pages))).isLessThanOrEqualTo(size + 1);
  }

  @Test
  void theUsersTypesColumnsAndPartitionsMakeNoDifferenceAndCutNothingShort() {
    target.execute(
        """
        CREATE DOMAIN brief AS varchar(4);
        CREATE TABLE batch (mine text, id bigint, price numeric(9, 3), code char(5), note brief, paid text)
          PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF batch FOR VALUES FROM (0) TO (3);
        CREATE TABLE high PARTITION OF batch DEFAULT""");
    Table table =
        table(
            "1",
            "public.batch",
            "id integer*",
            "price numeric(5,1)",
            "code text",
            "note text",
            "paid boolean");
    copy(table, "1|1.5|a|four|t", "2|1.5|a|four|t", "3|1.5|a|four|t", "4|1.5|a|four|\\N");
    target.execute("UPDATE batch SET mine = 'mine'");

    assertThat(keptBy(table, "1|2.5|a|four|t", "2|1.5|a|four|t", "3|1.5|a|four|t"))
        .containsExactly("2", "3");
    assertThat(target.query("SELECT mine, price, paid FROM batch ORDER BY id"))
        .containsExactly("null|2.500|t", "mine|1.500|t", "mine|1.500|t");

    log.resync(table);
    log.copy(table, "2|1.5|a|fourteen|t");
    assertThat(failure(settings(target), log)).contains("(id)=(2)", "too long");
  }

  @Test
  void aColumnThatIsExcludedLosesItsValuesWhereTheSinkCannotDropIt() {
    options = new String[] {"ddl.mode=none"};
    target.execute("CREATE TABLE batch (id integer PRIMARY KEY, removed text)");
    copy(NOTES, "1|secret", "2|\\N");

    assertThat(keptBy(table("1", "public.batch", "id integer*"), "1", "2")).containsExactly("2");
    assertThat(target.query("TABLE batch ORDER BY id")).containsExactly("1|null", "2|null");
  }

  @Test
  void softDeletesMarkWhatIsMissingAndReviveWhatIsBack() {
    options = new String[] {"delete.mode=soft"};
    copy(NOTES, "1|same", "2|old", "3|missing", "4|back", "5|gone");
    log.transaction(delete(NOTES, "4|\\U"), delete(NOTES, "5|\\U"));
    apply(settings(target, options), log);

    assertThat(keptBy(NOTES, "1|same", "2|new", "4|back")).containsExactly("1", "5");
    assertThat(target.query("SELECT id, removed, _cdc_deleted FROM batch ORDER BY id"))
        .containsExactly("1|same|f", "2|new|f", "3|missing|t", "4|back|f", "5|gone|t");
  }

  @Test
  void aRefusedRowLeavesTheEqualOnesAloneAndRevivesNoTombstone() {
    options = new String[] {"on.row.error=quarantine", "delete.mode=soft"};
    copy(NOTES, "1|same", "2|old");
    target.execute("ALTER TABLE batch ADD CHECK (removed <> 'refused')");
    String versions = "SELECT xmin FROM batch WHERE id = 1";
    String version = target.queryOne(versions);

    log.resync(NOTES);
    log.beginCopy(NOTES, "1|same", "2|new", "3|refused", "4|deleted");
    log.backfill(delete(NOTES, "4|\\U"));
    log.endCopy(NOTES);
    apply(settings(target, options), log);

    assertThat(target.query("SELECT id, removed FROM batch WHERE NOT _cdc_deleted ORDER BY id"))
        .containsExactly("1|same", "2|new");
    assertThat(target.queryOne(versions)).isEqualTo(version);
    assertThat(target.query("SELECT FROM tailrace.dead_letters")).hasSize(1);
  }

  private void copy(Table table, String... rows) {
    log.copy(table, rows);
    apply(settings(target, options), log);
  }

  /** Snapshots the table again, and returns the ids of the rows that were not written. */
  private List<String> keptBy(Table table, String... rows) {
    String before = target.queryOne("SELECT array_agg(DISTINCT xmin::text) FROM batch");
    log.resync(table);
    copy(table, rows);
    return target.query(
        "SELECT id FROM batch WHERE xmin::text = ANY (?::text[]) ORDER BY id", before);
  }
}
