package io.tailrace.sink.postgres.debezium;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.model.Change;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each refusal of an event, and what its message says to do. */
class EventRemediesTest {
  private static final TestDatabase DATABASE = TestServer.shared().createDatabase();

  private final Topic topic = new Topic(0);
  private final Map<String, String> settings = new HashMap<>();

  @BeforeEach
  void emptyDatabase() {
    DATABASE.execute("DROP SCHEMA IF EXISTS public, tailrace, other CASCADE; CREATE SCHEMA public");
  }

  @AfterAll
  static void dropDatabase() {
    DATABASE.close();
  }

  /** A cause and a remedy are each a statement on the target, or a setting of the sink. */
  @ParameterizedTest(name = "{1}: {2}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          ddl.mode=none | no table public.t. Create it | CREATE TABLE t (id int PRIMARY KEY, v float8) | t
          ddl.mode=none | use ddl.mode=tables | ddl.mode=tables | t
          CREATE TABLE t (id int PRIMARY KEY, v real) | Give that column the source's type | ALTER TABLE t ALTER v TYPE float8 | t
          CREATE TABLE t (id int PRIMARY KEY, v date) | a numeric type | ALTER TABLE t ALTER v TYPE float8 USING NULL | t
          CREATE DOMAIN t AS int | Remove the cause | DROP DOMAIN t | t
          CREATE TABLE t AS SELECT 9 AS id; ALTER TABLE t ADD PRIMARY KEY (id) | Rename or empty it | ALTER TABLE t RENAME TO own | t
          CREATE TABLE t AS SELECT 9 AS id; ALTER TABLE t ADD PRIMARY KEY (id) | Rename or empty it | TRUNCATE t | t
          CREATE TABLE t AS SELECT 9 AS id | use schema.mapping | schema.mapping=public:other | other.t
          """)
  void theSameRecordArrivesAfterARemedyAtTheSink(
      String cause, String named, String remedy, String table) throws SQLException {
    List<SinkRecord> records = insert("public", "t", "v");
    carryOut(cause);
    assertMended(records, named, remedy);
    assertThat(DATABASE.query("TABLE " + table)).containsExactly("1|3.141592653589793");
  }

  @Test
  void namesThatCannotBeUsedAreMapped() throws SQLException {
    assertMended(
        insert("tailrace", "t", "v"), "use schema.mapping", "schema.mapping=tailrace:other");
    carryOut("name.case=lower");
    assertMended(insert("public", "u", "ID"), "Use name.case=preserve", "name.case=preserve");
    carryOut("name.case=lower");
    apply(insert("public", "v", "v"));
    assertMended(insert("public", "V", "v"), "name.case=preserve", "name.case=preserve");

    assertThat(
            DATABASE.query(
                "TABLE other.t UNION ALL TABLE u UNION ALL TABLE v UNION ALL TABLE \"V\""))
        .hasSize(4)
        .containsOnly("1|3.141592653589793");
  }

  @Test
  void whatARecordDoesNotDescribeIsCreatedByHand() throws SQLException {
    SinkRecord sent = insert("public", "t", "v").get(0);
    assertMended(
        List.of(sent.newRecord(sent.topic(), 0, null, "1", sent.valueSchema(), sent.value(), 1L)),
        "or create the table",
        "CREATE TABLE t (id int PRIMARY KEY, v float8)");
    carryOut("ddl.mode=none");
    assertMended(
        insert("public", "t", "w"),
        "no column w in public.t. Create it",
        "ALTER TABLE t ADD w float8");

    assertThat(DATABASE.query("TABLE t ORDER BY id"))
        .containsExactly("1|3.141592653589793|3.141592653589793");
  }

  @Test
  void aStructureThatIsNotKnownGoesIntoJson() throws SQLException {
    DATABASE.execute("CREATE TABLE t (v text)");
    Schema later =
        SchemaBuilder.struct().name("io.debezium.data.Later").field("n", Schema.INT32_SCHEMA);
    Struct after =
        new Struct(SchemaBuilder.struct().field("v", later))
            .put("v", new Struct(later).put("n", 1));
    Object event =
        Map.of("op", "c", "after", after, "source", Map.of("schema", "public", "table", "t"));

    assertMended(
        List.of(new SinkRecord(Topic.NAME, 0, null, null, null, event, 0)),
        "Make the target's column jsonb",
        "ALTER TABLE t ALTER v TYPE jsonb USING NULL");

    assertThat(DATABASE.query("TABLE t")).containsExactly("{\"n\": 1}");
  }

  /** The second value is what the source sends once it is set up as the message says. */
  @ParameterizedTest(name = "{3}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          timestamp | c | 1893542400000 | time.precision.mode=isostring | '2030-01-02T00:00:00Z' | 2030-01-02 00:00:00
          int       | x | 1             | Have the source skip it       | 1                      | 1
          int       | u | 1             | REPLICA IDENTITY FULL         | 1                      | 1
          """)
  void aRecordThatOnlyTheSourceCanMendIsPassed(
      String type, String op, String bad, String named, String good, String row)
      throws SQLException {
    DATABASE.execute("CREATE TABLE t (v " + type + ")");
    apply(List.of(topic.event(null, "c", "null", "{'v':null}")));
    assertThatThrownBy(() -> apply(List.of(topic.event(null, op, "null", "{'v':" + bad + "}"))))
        .hasMessageContainingAll(named, "move its offsets to the topic's end");

    DATABASE.execute("DELETE FROM t");
    apply(List.of(topic.event(null, "r", "null", "{'v':" + good + "}")));
    assertThat(DATABASE.query("TABLE t")).containsExactly(row);
  }

  @Test
  void soAreRecordsWithAmbiguousBytesWithoutTheirKeyOrUnwrapped() throws SQLException {
    DATABASE.execute("CREATE TABLE t (id int PRIMARY KEY, v bytea)");
    List<Layout.Field> fields =
        List.of(new Layout.Field("id", "integer"), new Layout.Field("v", "bytea"));
    Layout layout = new Layout("t", "public", "t", fields, List.of("id"), false);
    Change good = Change.of(Change.Operation.INSERT, layout, Row.of("1", "\\xabcd"));
    Map<String, Supplier<SinkRecord>> refused =
        Map.of(
            "binary.handling.mode=bytes",
                () -> topic.event("{'id':1}", "c", "null", "{'id':1,'v':'abcd'}"),
            "Give the source's table that primary key",
                () -> topic.event(null, "d", "{'id':null,'v':null}", "null"),
            "Give the source's table a primary key", () -> topic.event(null, "d", "null", "null"),
            "remove transformations that unwrap",
                () -> topic.json("{'id':1}", "{'id':1,'v':null}"));
    for (Map.Entry<String, Supplier<SinkRecord>> bad : refused.entrySet()) {
      assertThatThrownBy(() -> apply(List.of(bad.getValue().get())))
          .hasMessageContainingAll(bad.getKey(), "move its offsets to the topic's end");

      DATABASE.execute("DELETE FROM t");
      apply(topic.encode(good));
      assertThat(DATABASE.query("SELECT id, encode(v, 'hex') FROM t")).containsExactly("1|abcd");
    }
  }

  private void assertMended(List<SinkRecord> records, String named, String remedy)
      throws SQLException {
    assertThatThrownBy(() -> apply(records)).hasMessageContaining(named);
    carryOut(remedy);
    apply(records);
  }

  private void carryOut(String step) {
    if (step.contains(" ")) {
      DATABASE.execute(step);
    } else {
      String[] setting = step.split("=", 2);
      settings.put(setting[0], setting[1]);
    }
  }

  private List<SinkRecord> insert(String schema, String table, String column) {
    List<Layout.Field> fields =
        List.of(new Layout.Field("id", "integer"), new Layout.Field(column, "double precision"));
    Layout layout = new Layout(table, schema, table, fields, List.of("id"), false);
    return topic.encode(
        Change.of(Change.Operation.INSERT, layout, Row.of("1", "3.141592653589793")));
  }

  /** On a new session each time, as after a restart. */
  private void apply(List<SinkRecord> records) throws SQLException {
    try (EventFixture sink = new EventFixture(DATABASE, settings)) {
      sink.apply(records);
    }
  }
}
