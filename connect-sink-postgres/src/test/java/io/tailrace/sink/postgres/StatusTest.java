package io.tailrace.sink.postgres;

import static io.tailrace.sink.postgres.LocalSink.failure;
import static io.tailrace.sink.postgres.LocalSink.settings;
import static io.tailrace.sink.postgres.TestLog.delete;
import static io.tailrace.sink.postgres.TestLog.insert;
import static io.tailrace.sink.postgres.TestLog.table;
import static io.tailrace.sink.postgres.TestLog.update;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.ChunkLocation;
import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Table;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.sink.postgres.metrics.SinkMetrics;
import io.tailrace.sink.postgres.metrics.SinkMetricsMXBean;
import io.tailrace.sink.postgres.metrics.TableCopy;
import io.tailrace.sink.postgres.state.CopySampler;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What the task's metrics and the target's views say as a log goes by. */
class StatusTest {
  private static final Table ORDERS = table("1", "public.orders", "id integer*", "note text");
  private static final String STATUS =
      "SELECT connected, position, live_tables, copying_tables, broken_tables FROM tailrace.status";
  private static final String TABLES = "SELECT name, state, copied_rows FROM tailrace.table_status";

  @AutoClose private final TestDatabase target = TestServer.shared().createDatabase();
  private final TestLog log = new TestLog("shop");

  @Test
  void theyFollowACopyAndTheStream() {
    try (LocalSink task = new LocalSink(settings(target), log)) {
      SinkMetricsMXBean metrics = task.metrics();
      log.beginCopy(ORDERS, "1|a", "2|b");
      task.catchUp();
      assertThat(target.queryOne(STATUS)).isEqualTo("t|1|0|1|0");
      assertThat(target.queryOne(TABLES)).isEqualTo("public.orders|copying|2");
      assertThat(metrics.getCopyingTables()).isEqualTo(1);
      assertThat(metrics.getCopiedRows()).isEqualTo(2);
      assertThat(metrics.getLagSeconds()).isEqualTo(-1);
      assertThat(metrics.isCaughtUp()).isFalse();

      log.endCopy(ORDERS);
      log.transaction(insert(ORDERS, "3|c"), update(ORDERS, "1|x"), update(ORDERS, "1|y"));
      log.transaction(delete(ORDERS, "2|\\U"));
      task.catchUp();
      task.runUntil(metrics::isCaughtUp);
      assertThat(target.queryOne(STATUS)).isEqualTo("t|3|1|0|0");
      assertThat(target.queryOne("SELECT lag BETWEEN '0' AND '5 min' FROM tailrace.status"))
          .isEqualTo("t");
      assertThat(metrics.getLagSeconds()).isBetween(0.0, 300.0);
      assertThat(metrics.getDurablePosition()).isEqualTo("3");
      assertThat(List.of(metrics.getInserts(), metrics.getUpdates(), metrics.getDeletes()))
          .containsExactly(1L, 2L, 1L);

      log.beginTransaction(List.of(insert(ORDERS, "4|" + "x".repeat(10_000))));
      task.runUntil(() -> !metrics.isCaughtUp());
      assertThat(metrics.getDurablePosition()).isEqualTo("3");
    }
    Awaitility.await().until(() -> target.queryOne(STATUS).equals("f|3|1|0|0"));
  }

  /** The chunks lie in a partition that no task has, and the test takes the part of its loader. */
  @Test
  void progressFollowsTheLoadingAtItsRecentRate() throws SQLException {
    log.beginResumable(ORDERS);
    for (int chunk = 1; chunk <= 4; chunk++) {
      ChunkLocation place = new ChunkLocation("run/" + chunk, 1, chunk, chunk);
      log.whole(new Entry.SnapshotChunk("1", log.nextChunk(ORDERS), 60_000, chunk / 8.0, place));
    }
    log.whole(new Entry.SnapshotWait(Map.of("2", "public.later"), "process 4711"));
    try (LocalSink task = new LocalSink(settings(target), log)) {
      task.runUntil(
          () ->
              task.metrics().getDurablePosition().equals("1") && target.query(TABLES).size() == 2);
      assertThat(
              target.query(
                  "SELECT name, state, copied_rows, percent, waiting_for FROM tailrace.table_status"))
          .containsExactlyInAnyOrder(
              "public.orders|copying|0|0.0|a task of the sink to read partition 1",
              "public.later|waiting|0|null|process 4711");
    }
    target.execute(
        "DELETE FROM tailrace.snapshot_chunks WHERE ctid IN (SELECT ctid FROM tailrace.snapshot_chunks LIMIT 3)");

    assertThat(figuresAfter("10 s")).isEqualTo("180000|37.5|18000|00:00:17");
    assertThat(figuresAfter("1 h", "40 s", "60000", "10 s", "120000"))
        .isEqualTo("180000|37.5|3000|00:01:40");
    assertThat(figuresAfter("1 h", "50 s", "60000", "40 s", "120000"))
        .as("the newer has replaced the older")
        .isEqualTo("180000|37.5|1500|00:03:20");
    assertThat(figuresAfter("1 h", "40 s", "180000", "10 s", "180000"))
        .as("at a standstill")
        .isEqualTo("180000|37.5|0|null");
    assertThat(figuresAfter("1 h", "31 min", "0", "30 min", "60000"))
        .as("after a pause")
        .isEqualTo("180000|37.5|null|null");
    assertThat(figuresAfter("1 h", "40 s", "0", "10 s", "999999"))
        .as("after starting over")
        .isEqualTo("180000|37.5|null|null");

    try (LocalSink task = new LocalSink(settings(target), log)) {
      task.runUntil(() -> !task.metrics().getCopies().isEmpty());
      assertThat(task.metrics().getCopies())
          .hasEntrySatisfying(
              "shop/public.orders", copy -> assertThat(copy.percent()).isEqualTo(37.5))
          .containsEntry("shop/public.later", new TableCopy(0, -1, -1, -1, true, "process 4711"));
    }
  }

  /** The figures once the sink has sampled a copy of this age, with samples as ages and rows. */
  private String figuresAfter(String age, String... samples) throws SQLException {
    try (Connection session = target.connect()) {
      // In one transaction, time stands still.
      session.setAutoCommit(false);
      Queries.execute(
          session, "UPDATE tailrace.table_states SET changed_at = now() - ?::interval", age);
      if (samples.length > 0) {
        Queries.execute(
            session,
            "INSERT INTO tailrace.snapshot_samples VALUES ('shop', '1', now() - ?::interval, ?::int, now() - ?::interval, ?::int)",
            (Object[]) samples);
      }
      new CopySampler(session, "shop").sample(new SinkMetrics().add("shop"));
      return Queries.text(
          session,
          "SELECT array_to_string(ARRAY[copied_rows::text, percent::text, rows_per_second::text, time_left::text], '|', 'null')"
              + " FROM tailrace.table_status WHERE state = 'copying'");
    }
  }

  @Test
  void aCopyNamesTheProcessThatHasALockOnTheTarget() throws SQLException {
    Table other = table("2", "public.other", "id integer*");
    log.copy(other);
    log.beginResumable(ORDERS);
    try (LocalSink task = new LocalSink(settings(target), log);
        Connection holder = target.connect()) {
      task.catchUp();
      Queries.execute(holder, "BEGIN; LOCK TABLE other");
      String pid = Queries.text(holder, "SELECT pg_backend_pid()");
      log.transaction(insert(other, "1"));
      String waits =
          "SELECT name, waiting_for FROM tailrace.table_status WHERE waiting_for IS NOT NULL";
      task.runUntil(() -> !target.query(waits).isEmpty());
      assertThat(target.query(waits))
          .containsExactly("public.orders|a lock that process " + pid + " holds on the target");
    }
  }

  @Test
  void aReaderOfTableStatusNeedsNoOtherRight() throws SQLException {
    String reader = target.name() + "_reader";
    target.execute("ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC");
    log.beginResumable(ORDERS);
    LocalSink.apply(settings(target), log);
    target.execute(
        "CREATE ROLE " + reader,
        "GRANT USAGE ON SCHEMA tailrace TO " + reader,
        "GRANT SELECT ON tailrace.table_status TO " + reader);

    try (Connection session = target.connect()) {
      Queries.execute(session, "SET ROLE " + reader);
      assertThat(Queries.text(session, "SELECT t::text FROM tailrace.table_status t"))
          .contains("copying");
    }
  }

  @Test
  void aGapShowsAtOnceAndStopsTheTaskInTimeUntilACopyMendsIt() {
    log.copy(ORDERS, "1|a");
    log.transaction(insert(ORDERS, "2|lost"));
    log.records.remove(log.records.size() - 1);
    log.transaction(insert(ORDERS, "3|c"));
    try (LocalSink task = new LocalSink(settings(target), log)) {
      task.runUntil(() -> task.metrics().getFaults() == 1);
      assertThat(target.queryOne("SELECT gap FROM tailrace.status")).contains("lacks frames");
    }
    assertThat(failure(settings(target, "fault.timeout.ms=0"), log)).contains("tailrace resync");

    log.restart();
    try (LocalSink task = new LocalSink(settings(target), log)) {
      task.catchUp();
      assertThat(task.metrics().getBrokenTables()).isEqualTo(1);
      assertThat(target.queryOne(TABLES)).isEqualTo("public.orders|broken|1");

      log.copy(ORDERS, "1|a", "2|lost", "3|c");
      task.runUntil(task.metrics()::isCaughtUp);
    }
    assertThat(target.queryOne(TABLES)).isEqualTo("public.orders|live|3");
  }
}
