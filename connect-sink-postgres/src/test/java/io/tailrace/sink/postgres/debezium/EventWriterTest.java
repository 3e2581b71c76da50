package io.tailrace.sink.postgres.debezium;

import static io.tailrace.core.model.Change.Operation.DELETE;
import static io.tailrace.core.model.Change.Operation.INSERT;
import static io.tailrace.core.model.Change.Operation.UPDATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.sink.postgres.debezium.EventWriter.Receipt;
import io.tailrace.sink.postgres.debezium.EventWriter.Rejection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class EventWriterTest {
  private static final TestDatabase DATABASE = TestServer.shared().createDatabase();
  private static final Layout T = layout("t", List.of("id"), "id", "a", "b");
  private static final Layout SALES = new Layout("2", "sales", "t", T.fields(), T.key(), false);
  private static final List<Entry> TRUNCATE = List.of(new Entry.Truncate(List.of(T)));

  private final Topic topic = new Topic(0);
  private final Map<String, String> settings = new HashMap<>(Map.of("on.existing.rows", "replace"));

  @AfterEach
  void emptyDatabase() {
    DATABASE.execute("DROP SCHEMA IF EXISTS public, tailrace, copy CASCADE; CREATE SCHEMA public");
  }

  @AfterAll
  static void dropDatabase() {
    DATABASE.close();
  }

  @Test
  void createsTheTableAndKeepsUnchangedValues() throws SQLException {
    apply(
        topic.encode(
            change(INSERT, "1|x|large"), change(INSERT, "2|y|z"), change(INSERT, "3|y|z")));
    apply(
        topic.encode(
            change(UPDATE, "1|__debezium_unavailable_value|\\U"),
            change(DELETE, "2|\\U|\\U"),
            new Change(UPDATE, T, row("4|y|z"), row("3|\\U|\\U"))));
    assertThat(rows()).containsExactly("1|__debezium_unavailable_value|large", "4|y|z");
  }

  @Test
  void debeziumsPlaceholdersLeaveTheStoredValuesAlone() throws SQLException {
    DATABASE.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n int, a text, b bytea, c text[], d jsonb)",
        "INSERT INTO t VALUES (1, 0, 'a', '\\x01', '{c}', '2')");
    String after =
        "{'id':1,'n':1,'a':'?','b':'X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==','c':['?'],'d':'?'}";
    apply(topic.event("{'id':1}", "u", "null", after.replace("?", "__debezium_unavailable_value")));
    assertThat(rows()).containsExactly("1|1|a|\\x01|{c}|2");
  }

  @Test
  void aNullIsDoubtedOnlyWhileTheStoredValueIsLarge() throws SQLException {
    DATABASE.execute("CREATE TABLE t (id int PRIMARY KEY, v float8[])");
    settings.put("on.row.error", "quarantine");
    String large = "{'id':1,'v':[" + "0.5,".repeat(300) + "1]}";
    String none = "{'id':1,'v':null}";
    List<SinkRecord> records =
        List.of(
            topic.event("{'id':1}", "c", "null", large),
            topic.event("{'id':1}", "u", "null", none),
            topic.event("{'id':1}", "u", large, none),
            topic.event("{'id':1}", "u", "null", none),
            topic.event("{'id':1}", "u", "null", "{'id':1,'v':[1]}"),
            topic.event("{'id':1}", "u", "null", none));
    assertThat(apply(records).rejections())
        .extracting(Rejection::record)
        .containsExactly(records.get(1));
    assertThat(rows()).containsExactly("1|null");
  }

  @Test
  void aNewKeyWithoutItsLargeValuesStopsTheTask() throws SQLException {
    List<SinkRecord> records =
        topic.encode(new Change(UPDATE, T, row("2|y|\\U"), row("1|\\U|\\U")));
    assertThatThrownBy(() -> apply(records))
        .hasMessageContainingAll("REPLICA IDENTITY FULL", "set this record aside");

    settings.put("on.row.error", "quarantine");
    apply(records);
    apply(topic.encode(new Change(UPDATE, T, row("2|y|large"), row("2|y|large"))));
    assertThat(rows()).containsExactly("2|y|large");
  }

  @Test
  void recordsThatComeAgainChangeNothing() throws SQLException {
    List<SinkRecord> old = topic.encode(change(INSERT, "1|old|b"), change(UPDATE, "1|older|\\U"));
    apply(old);
    apply(topic.encode(change(DELETE, "1|\\U|\\U")));
    assertThat(apply(old).offsets()).isEqualTo(Map.of(new TopicPartition(Topic.NAME, 0), 2L));
    assertThat(rows()).isEmpty();

    try (EventFixture sink = new EventFixture(DATABASE, settings)) {
      Set<TopicPartition> partition = Set.of(new TopicPartition(Topic.NAME, 0));
      assertThat(new EventOffsets(sink.session.connection(), "sink").reset(partition))
          .containsExactly(Topic.NAME);
      sink.apply(old);
    }
    assertThat(rows()).containsExactly("1|older|b");
  }

  @Test
  void aTopicThatWasMadeAgainIsApplied() throws SQLException {
    apply(topic.encode(change(INSERT, "1|a|b"), change(INSERT, "2|a|b"), change(INSERT, "3|a|b")));
    Topic again = new Topic(0);
    again.time = topic.time;
    apply(again.encode(change(UPDATE, "1|new|b"), change(UPDATE, "2|new|b")));
    assertThat(rows()).containsExactly("1|new|b", "2|new|b", "3|a|b");
  }

  @Test
  void tasksThatMeetNewTablesAndColumnsTogetherAllSucceed() throws Exception {
    int tasks = 4;
    settings.put("schema.mapping", "public:copy");
    CyclicBarrier together = new CyclicBarrier(tasks);
    List<Callable<Void>> work = new ArrayList<>();
    for (int i = 0; i < tasks; i++) {
      int id = i;
      Topic own = new Topic(id);
      Layout wider = layout("t", List.of("id"), "id", "a", "b", "c");
      work.add(
          () -> {
            try (EventFixture sink = new EventFixture(DATABASE, settings)) {
              together.await();
              sink.apply(own.encode(change(INSERT, id + "|a|b")));
              together.await();
              sink.apply(own.encode(Change.of(UPDATE, wider, row(id + "|a|b|c"))));
              return null;
            } catch (SQLException e) {
              together.reset();
              throw e;
            }
          });
    }
    ExecutorService threads = Executors.newFixedThreadPool(tasks);
    for (Future<Void> result : threads.invokeAll(work, 1, TimeUnit.MINUTES)) {
      result.get();
    }
    threads.shutdown();
    assertThat(DATABASE.query("SELECT c FROM copy.t")).containsExactly("c", "c", "c", "c");
  }

  @Test
  void olderEventsDropNoColumnAndGetItsDefault() throws SQLException {
    Struct narrow = new Struct(SchemaBuilder.struct().field("id", Schema.INT32_SCHEMA).build());
    Schema wide =
        SchemaBuilder.struct()
            .field("id", Schema.INT64_SCHEMA)
            .field("a", SchemaBuilder.string().defaultValue("it's").build())
            .build();

    apply(topic.insert(narrow.put("id", 1), "id"));
    apply(topic.insert(new Struct(wide).put("id", 2L).put("a", "new"), "id"));
    apply(topic.insert(narrow.put("id", 3), "id"));

    assertThat(DATABASE.query("SELECT *, pg_typeof(id) FROM t ORDER BY id"))
        .containsExactly("1|it's|integer", "2|new|integer", "3|it's|integer");
    assertThat(DATABASE.query("SELECT conname FROM pg_constraint WHERE conrelid = 't'::regclass"))
        .contains("t_pkey");
    assertThat(DATABASE.query("SELECT log FROM tailrace.owned_tables")).isEmpty();
  }

  @Test
  void aTableOfTheUsersGainsColumnsAndNothingElse() throws SQLException {
    settings.putAll(Map.of("on.existing.rows", "fail", "delete.mode", "soft"));
    DATABASE.execute(
        "CREATE TABLE t (id text UNIQUE, a varchar(3), own int); CREATE TABLE child () INHERITS (t)",
        "INSERT INTO child VALUES ('0', 'x', 7)");

    apply(topic.encode(change(INSERT, "1|a|b")));

    assertThat(DATABASE.query("SELECT id, pg_typeof(a), own, b, _cdc_deleted FROM t ORDER BY id"))
        .containsExactly("0|character varying|7|null|f", "1|character varying|null|b|f");
    assertThat(DATABASE.query("SELECT indisprimary FROM pg_index WHERE indrelid = 't'::regclass"))
        .containsExactly("f");
  }

  @Test
  void whatNoTableCouldHoldCreatesNone() {
    Struct row =
        new Struct(SchemaBuilder.struct().field("xmin", Schema.INT32_SCHEMA).build())
            .put("xmin", 1);

    assertThatThrownBy(() -> apply(topic.insert(row, "xmin")))
        .hasMessageContaining("system column")
        .hasMessageNotContaining("resync");
    assertThatThrownBy(() -> apply(topic.insert(row, "shard")))
        .hasMessageContaining("cannot become the primary key");
    assertThat(DATABASE.query("SELECT to_regclass('t')")).containsExactly("null");
  }

  @Test
  void rowsWithoutAKeyAreFoundByAllTheirValues() throws SQLException {
    Layout keyless = layout("t", List.of(), "id", "a");
    Change twin = Change.of(INSERT, keyless, row("1|a"));
    apply(topic.encode(twin, twin, twin));
    apply(
        topic.encode(
            Change.of(DELETE, keyless, row("1|a")),
            new Change(UPDATE, keyless, row("2|\\N"), row("1|a"))));
    assertThat(rows()).containsExactly("1|a", "2|null");
  }

  @Test
  void recordsWithoutAKeyGoByTheTargets() throws SQLException {
    DATABASE.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1), (5)");
    apply(
        topic.event(null, "u", "{'id':1}", "{'id':2}"),
        topic.event(null, "c", "null", "{'id':2}"),
        topic.event("'Struct{id=5}'", "d", "{'id':5}", "null"));
    assertThat(rows()).containsExactly("2");
  }

  @Test
  void aTombstoneStandsForADeleteThatCompactionHasRemoved() throws SQLException {
    DATABASE.execute(
        "CREATE TABLE t (id int PRIMARY KEY, a text)", "INSERT INTO t VALUES (1), (2)");
    apply(
        topic.json("{'id':1}", null),
        topic.event("{'id':3}", "c", "null", "{'id':3,'a':'a'}"),
        topic.json("{'id':2}", null));
    assertThat(rows()).containsExactly("3|a");
  }

  @Test
  void heartbeatsAndOtherNoticesAreIgnored() throws SQLException {
    Receipt receipt =
        apply(
            topic.json("{'serverName':'shop'}", "{'ts_ms':1}"),
            topic.json(
                "{'id':'7'}", "{'status':'BEGIN','event_count':null,'data_collections':null}"),
            topic.json("{'databaseName':'shop'}", "{'source':{},'tableChanges':[]}"),
            topic.json("{'prefix':'p'}", "{'op':'m','source':{'table':''},'message':{}}"));
    assertThat(receipt.offsets().values()).containsExactly(4L);
    assertThat(receipt.operations()).isEmpty();
  }

  @Test
  void aTruncateFromOnePartitionIsAppliedInPlaceAndCreatesNoTable() throws SQLException {
    apply(topic.encode(TRUNCATE));
    List<SinkRecord> records = new ArrayList<>(topic.encode(change(INSERT, "1|a|b")));
    records.addAll(topic.encode(TRUNCATE));
    records.addAll(topic.encode(change(INSERT, "2|a|b"), change(UPDATE, "2|c|d")));
    apply(records);
    assertThat(rows()).containsExactly("2|c|d");
    // Another partition has changes from before it.
    Throwable refusal = catchThrowable(() -> apply(new Topic(1).encode(change(INSERT, "3|a|b"))));
    assertThat(refusal).hasMessageContaining("partition 1 has changes from before it");
    reloadFromOnePartition(refusal);
  }

  @Test
  void aTruncateAmongSeveralPartitionsStopsEvenAQuarantiningTask() throws SQLException {
    settings.put("on.row.error", "quarantine");
    apply(topic.encode(change(INSERT, "1|a|b")));
    try (EventFixture sink = new EventFixture(DATABASE, settings)) {
      Set<TopicPartition> assigned = Set.of(new TopicPartition(Topic.NAME, 1));
      assertThatThrownBy(() -> sink.apply(topic.encode(TRUNCATE), assigned))
          .hasMessageContaining("truncate of public.t");
    }
    apply(new Topic(1).encode(change(INSERT, "2|a|b")));
    Throwable refusal = catchThrowable(() -> apply(topic.encode(TRUNCATE)));
    assertThat(refusal).hasMessageContaining("truncate of public.t");
    assertThat(rows()).hasSize(2);

    DATABASE.execute("DELETE FROM t");
    apply(topic.encode(change(INSERT, "3|a|b")));
    assertThat(rows()).containsExactly("3|a|b");

    reloadFromOnePartition(refusal);
  }

  private void reloadFromOnePartition(Throwable refusal) throws SQLException {
    Topic anew = new Topic(0);
    DATABASE.execute(
        "DELETE FROM t", String.valueOf(refusal.getMessage()).replaceFirst(".* run: ", ""));
    apply(anew.encode(change(INSERT, "7|a|b")));
    apply(anew.encode(TRUNCATE));
    apply(anew.encode(change(INSERT, "8|a|b")));
    assertThat(rows()).containsExactly("8|a|b");
  }

  @Test
  void badRecordsStopTheTaskOrAreSetAside() throws SQLException {
    DATABASE.execute("CREATE TABLE t (id int PRIMARY KEY CHECK (id > 0), at timestamp)");
    SinkRecord good = topic.event("{'id':1}", "c", "null", "{'id':1,'at':null}");
    SinkRecord ambiguous = topic.event("{'id':2}", "c", "null", "{'id':2,'at':1700000000000}");
    SinkRecord flat = topic.json("{'id':3}", "{'id':3}");
    SinkRecord refused = topic.event("{'id':0}", "c", "null", "{'id':0,'at':null}");
    assertThatThrownBy(() -> apply(good, ambiguous))
        .hasMessageContainingAll("offset 1", "public.t", "column at", "schemas.enable=true");
    assertThatThrownBy(() -> apply(good, flat)).hasMessageContaining("ExtractNewRecordState");
    assertThatThrownBy(() -> apply(good, refused))
        .hasMessageContainingAll("(id)=(0)", "t_id_check");
    assertThat(rows()).isEmpty();

    settings.put("on.row.error", "quarantine");
    assertThat(apply(good, ambiguous, flat, refused).rejections())
        .extracting(Rejection::record)
        .containsExactly(ambiguous, flat, refused);
    assertThat(rows()).containsExactly("1|null");
    assertThat(DATABASE.query("SELECT operation, object FROM tailrace.dead_letters ORDER BY id"))
        .containsExactly(
            "record|table public.t", "record|topic shop.public.t", "upsert|table public.t");
  }

  @Test
  void namesAndSoftDeletesFollowTheSettings() throws SQLException {
    settings.putAll(Map.of("delete.mode", "soft", "name.case", "lower"));
    Layout odd = layout("My \"T\"?", List.of("Id"), "Id", "A b");
    apply(topic.encode(Change.of(INSERT, odd, row("1|a")), Change.of(DELETE, odd, row("1|\\U"))));
    assertThat(DATABASE.query("SELECT id, \"a b\", _cdc_deleted, _cdc_lsn FROM \"my \"\"t\"\"?\""))
        .containsExactly("1|a|t|0/10");

    Change upper = Change.of(INSERT, layout("T", List.of("id"), "id"), row("1"));
    assertThatThrownBy(() -> apply(topic.encode(change(INSERT, "1|a|b"), upper)))
        .hasMessageContaining("name.case=preserve");
  }

  @Test
  void aRenamedTopicNamesTheTable() throws SQLException {
    SinkRecord sent = topic.encode(change(INSERT, "1|a|b")).get(0);
    apply(
        sent.newRecord(
            "copy.u", 0, sent.keySchema(), sent.key(), sent.valueSchema(), sent.value(), 1L));
    assertThat(DATABASE.query("SELECT * FROM copy.u")).containsExactly("1|a|b");
  }

  @Test
  void tablesOfTwoSchemasDoNotShareOne() {
    settings.put("schema.mapping", "sales:public");
    List<SinkRecord> records =
        topic.encode(change(INSERT, "1|a|b"), Change.of(INSERT, SALES, row("1|c|d")));
    assertThatThrownBy(() -> apply(records))
        .hasMessageContainingAll("rows of public.t", "those of sales.t");
  }

  @Test
  void aTombstoneOfARenamedTopicKeepsItsSchemaThroughARestart() throws SQLException {
    apply(topic.encode(change(INSERT, "1|a|b")));
    SinkRecord sent = topic.encode(Change.of(DELETE, SALES, row("1|\\U|\\U"))).get(1);
    apply(sent.newRecord("t", 0, sent.keySchema(), sent.key(), null, null, sent.timestamp()));
    assertThat(rows()).containsExactly("1|a|b");
  }

  @Test
  void reservedSchemasAndMissingTablesAreNamed() {
    Layout own = new Layout("1", "tailrace", "progress", T.fields(), T.key(), false);
    assertThatThrownBy(() -> apply(topic.encode(Change.of(INSERT, own, row("1|a|b")))))
        .hasMessageContaining("the schema tailrace is reserved");
    settings.put("ddl.mode", "none");
    assertThatThrownBy(() -> apply(topic.encode(change(INSERT, "1|a|b"))))
        .hasMessageContainingAll("no table public.t", "ddl.mode=tables");
  }

  private Receipt apply(SinkRecord... records) throws SQLException {
    return apply(List.of(records));
  }

  /** On a new session each time, as after a restart. */
  private Receipt apply(List<SinkRecord> records) throws SQLException {
    try (EventFixture sink = new EventFixture(DATABASE, settings)) {
      return sink.apply(records);
    }
  }

  private static List<String> rows() {
    return DATABASE.query("SELECT * FROM t ORDER BY 1");
  }

  private static Change change(Change.Operation operation, String row) {
    return Change.of(operation, T, row(row));
  }

  private static Row row(String text) {
    return new Row(text.replace('|', '\t'), text.split("\\|", -1).length);
  }

  private static Layout layout(String name, List<String> key, String... columns) {
    List<Layout.Field> fields =
        Stream.of(columns).map(column -> new Layout.Field(column, "text")).toList();
    return new Layout(name, "public", name, fields, key, key.isEmpty());
  }
}
