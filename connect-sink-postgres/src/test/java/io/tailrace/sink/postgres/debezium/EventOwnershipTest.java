package io.tailrace.sink.postgres.debezium;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tailrace.core.model.Change;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.sink.postgres.PostgresSinkConnector;
import io.tailrace.sink.postgres.state.StateSchema;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class EventOwnershipTest {
  private static final TestDatabase DATABASE = TestServer.shared().createDatabase();

  private final Topic shop = new Topic(0);
  private final Topic crm = new Topic("crm.public.t", 0);
  private final Map<String, String> settings = new HashMap<>();

  @BeforeEach
  void createTable() {
    DATABASE.execute(
        "DROP SCHEMA IF EXISTS public, tailrace, apart CASCADE; CREATE SCHEMA public",
        "CREATE TABLE t (id int PRIMARY KEY)");
  }

  @AfterAll
  static void dropDatabase() {
    DATABASE.close();
  }

  @Test
  void anotherDatabaseStopsEvenAQuarantiningTaskUntilTheTableIsHandedOver() throws SQLException {
    settings.putAll(Map.of("on.row.error", "quarantine", "on.existing.rows", "replace"));
    apply(event(shop, "a", "c", 1));
    Throwable refusal = catchThrowable(() -> apply(event(shop, "b", "c", 2)));
    assertThat(refusal).hasMessageContainingAll("database a", "database b");
    assertThat(rows()).containsExactly("1");

    runRemedy(refusal);
    apply(event(shop, "b", "c", 2));
    assertThat(rows()).containsExactly("1", "2");
  }

  @Test
  void aRouterOrAMappingKeepsTopicsApart() throws SQLException {
    DATABASE.execute(
        "CREATE TABLE crm_t (LIKE t INCLUDING ALL); CREATE SCHEMA apart; CREATE TABLE apart.t (LIKE t INCLUDING ALL)");
    apply(event(shop, "a", "c", 1));
    SinkRecord second = event(crm, "b", "c", 2);
    SinkRecord third = event(new Topic("erp.public.t", 0), "c", "c", 3);
    assertThatThrownBy(() -> apply(second))
        .hasMessageContaining("Keep them apart with a RegexRouter");
    assertThatThrownBy(() -> apply(third)).hasMessageContaining("schema.mapping");

    apply(routed(second, "crm_t"));
    settings.put("schema.mapping", "public:apart");
    apply(third);
    assertThat(DATABASE.query("SELECT * FROM t, crm_t, apart.t other")).containsExactly("1|2|3");
  }

  @Test
  void anotherTopicRemovesNothing() throws SQLException {
    apply(event(shop, "a", "c", 1));
    for (SinkRecord record :
        List.of(event(crm, "a", "d", 1), crm.json("{'id':1}", null), event(crm, "a", "t", 0))) {
      assertThatThrownBy(() -> apply(record)).hasMessageContainingAll(Topic.NAME, "crm.public.t");
    }
    assertThat(rows()).containsExactly("1");
    apply(shop.json("{'id':1}", null));
    assertThat(rows()).isEmpty();
  }

  @Test
  void theTargetsOwnRowsAreNeitherOverwrittenNorRemoved() {
    DATABASE.execute("INSERT INTO t VALUES (1)");
    for (String op : List.of("r", "c", "u", "d", "t")) {
      assertThatThrownBy(() -> apply(event(shop, "a", op, 1)))
          .hasMessageContainingAll("public.t", "on.existing.rows=replace");
    }
    assertThatThrownBy(() -> apply(shop.json("{'id':1}", null)))
        .hasMessageContaining("on.existing.rows=replace");
    assertThat(rows()).containsExactly("1");
  }

  @Test
  void aTruncateSparesTheRowsOfATopicThatWasRoutedToTheTable() throws SQLException {
    apply(event(shop, "a", "c", 1), routed(event(crm, "b", "c", 2), Topic.NAME));
    assertThatThrownBy(() -> apply(event(shop, "a", "t", 0)))
        .hasMessageContainingAll("truncate", "crm.public.t");
    assertThat(rows()).containsExactly("1", "2");

    DATABASE.execute("DELETE FROM t WHERE id = 1");
    apply(event(shop, "a", "c", 3));
    assertThat(rows()).containsExactly("2", "3");
  }

  @Test
  void aCopyWithoutAKeyReplacesOnlyATableThatIsAllItsOwn() throws SQLException {
    DATABASE.execute("ALTER TABLE t DROP CONSTRAINT t_pkey");
    String first =
        "{'op':'r','after':{'id':?},'unchanged':null,'source':{'schema':'public','table':'t','snapshot':'first_in_data_collection'}}";
    apply(shop.json(null, first.replace('?', '1')), shop.json(null, first.replace('?', '2')));
    assertThat(rows()).containsExactly("2");
    apply(routed(crm.json(null, first.replace('?', '3')), "t"));
    assertThat(rows()).containsExactly("2", "3");
  }

  @Test
  void theCheckDoesNotTakeItsRowsForTheUsers() throws SQLException {
    apply(event(shop, "a", "c", 1));
    DATABASE.execute("CREATE TABLE own AS TABLE t");
    assertThat(new PostgresSinkConnector().check(DATABASE.connectionConfig()).all())
        .anyMatch(finding -> finding.message().contains("has rows in public.own."));
  }

  @Test
  void aTableMayChangeItsTopicUnderOnePrefix() throws SQLException {
    String event =
        "{'op':'c','after':{'id':?},'source':{'name':'shop','db':'a','schema':'public','table':'t'}}";
    apply(shop.json(null, event.replace('?', '1')));
    apply(new Topic("shop.a.public.t", 0).json(null, event.replace('?', '2')));
    assertThat(rows()).containsExactly("1", "2");
  }

  @Test
  void theClaimOnADroppedTableLapses() throws SQLException {
    apply(event(crm, "b", "c", 1));
    DATABASE.execute("DROP TABLE t");
    List<Layout.Field> id = List.of(new Layout.Field("id", "integer"));
    Layout layout = new Layout("1", "public", "t", id, List.of("id"), false);
    apply(shop.encode(Change.of(Change.Operation.INSERT, layout, Row.of("2"))).get(0));
    assertThat(rows()).containsExactly("2");
  }

  @Test
  void aTableThatTheUserHasPutInPlaceOfTheTopicsIsNotTheTopics() throws SQLException {
    apply(event(shop, "a", "c", 1));
    DATABASE.execute("DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (9)");
    assertThatThrownBy(() -> apply(event(shop, "a", "t", 0))).hasMessageContaining("has rows");
    assertThat(rows()).containsExactly("9");

    DATABASE.execute("DELETE FROM t");
    apply(event(crm, "b", "c", 2));
    assertThat(rows()).containsExactly("2");
  }

  @Test
  void aLogsTableIsRefusedUntilTheLogIsForgotten() throws SQLException {
    settings.put("on.existing.rows", "replace");
    apply();
    DATABASE.execute("INSERT INTO tailrace.owned_tables VALUES ('old', 't')");
    Throwable refusal = catchThrowable(() -> apply(event(shop, "a", "c", 1)));
    assertThat(refusal).hasMessageContainingAll("the log old", Topic.NAME);
    runRemedy(refusal);
    apply(event(shop, "a", "c", 1));
    assertThat(rows()).containsExactly("1");
  }

  @Test
  void aTopicThatTheFirstReleaseHasReadKeepsItsTable() throws SQLException, IOException {
    try (InputStream first = StateSchema.class.getResourceAsStream("version-1.sql");
        Connection connection = DATABASE.connect()) {
      DATABASE.execute(
          "CREATE SCHEMA tailrace",
          new String(Objects.requireNonNull(first).readAllBytes(), StandardCharsets.UTF_8),
          "INSERT INTO tailrace.sink_version VALUES (1)",
          "INSERT INTO tailrace.event_offsets VALUES ('sink', 'shop.public.t', 0, 1, 1)",
          "INSERT INTO t VALUES (1); CREATE TABLE own AS TABLE t");
    }
    assertThatThrownBy(() -> apply(event(crm, "b", "c", 3))).hasMessageContaining("has rows");
    apply(event(shop, "a", "c", 2));
    assertThat(rows()).containsExactly("1", "2");

    assertThatThrownBy(() -> apply(routed(event(shop, "a", "c", 4), "own")))
        .hasMessageContaining("public.own has rows");
  }

  private static SinkRecord routed(SinkRecord sent, String topic) {
    return sent.newRecord(topic, 0, null, sent.key(), null, sent.value(), sent.timestamp());
  }

  private static SinkRecord event(Topic topic, String database, String op, int id) {
    String row = "{'id':" + id + '}';
    return topic.json(
        op.equals("t") ? null : row,
        "{'op':'%s','after':%s,'source':{'db':'%s','schema':'public','table':'t'}}"
            .formatted(op, "dt".contains(op) ? "null" : row, database));
  }

  private static void runRemedy(Throwable refusal) {
    DATABASE.execute(String.valueOf(refusal.getMessage()).replaceFirst(".* run: ", ""));
  }

  /** On a new session each time, as in another task. */
  private void apply(SinkRecord... records) throws SQLException {
    try (EventFixture sink = new EventFixture(DATABASE, settings)) {
      sink.apply(List.of(records));
    }
  }

  private static List<String> rows() {
    return DATABASE.query("SELECT * FROM t ORDER BY 1");
  }
}
