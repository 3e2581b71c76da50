package io.tailrace.sink.postgres;

import static io.tailrace.sink.postgres.LocalSink.failure;
import static io.tailrace.sink.postgres.LocalSink.settings;
import static io.tailrace.sink.postgres.TestLog.delete;
import static io.tailrace.sink.postgres.TestLog.insert;
import static io.tailrace.sink.postgres.TestLog.table;
import static io.tailrace.sink.postgres.TestLog.update;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.model.Table;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.sink.postgres.metrics.SinkMetricsMXBean;
import java.util.List;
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
