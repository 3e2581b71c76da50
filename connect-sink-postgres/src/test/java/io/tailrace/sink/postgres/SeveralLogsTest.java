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
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SeveralLogsTest {
  private static final Table ORDERS = table("1", "sales.orders", "id integer*", "note text");
  private static final Table LEADS = table("1", "sales.leads", "id integer*");
  private static final String CREATING =
      "SELECT FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE datname = current_database()"
          + " AND mode = 'AccessExclusiveLock' AND to_regclass('tailrace.progress') IS NOT NULL";
  private static final String WAITING =
      "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";

  @AutoClose private final TestDatabase target = TestServer.shared().createDatabase();
  private final TestLog log = new TestLog("shop");
  private final TestLog other = new TestLog("crm");

  @Test
  void logsTakeTurnsToCreateASchemaThatTheyShare() {
    List<Entry> large = new ArrayList<>(List.of(describe(ORDERS), new Entry.Create("1")));
    IntStream.range(0, 1000).forEach(id -> large.add(insert(ORDERS, id + "|new")));
    log.beginTransaction(large);
    try (LocalSink task = new LocalSink(settings(target), log, other)) {
      task.runUntil(() -> !target.query(CREATING).isEmpty());
      other.copy(LEADS, "7");
      task.runUntil(() -> !target.query(WAITING).isEmpty());
      log.endTransaction();
      task.catchUp();

      assertThat(task.metrics().getDurablePosition()).isEqualTo("crm=1, shop=2");
    }
    assertThat(target.queryOne("SELECT count(*) FROM sales.orders")).isEqualTo("1000");
    assertThat(target.query("TABLE sales.leads")).containsExactly("7");
  }

  @Test
  void aStalledLogIsPausedHoldsNoOtherUpAndSurvivesARebalance() throws SQLException {
    log.copy(ORDERS);
    other.copy(LEADS);
    try (LocalSink task = new LocalSink(settings(target), log, other);
        Connection reader = target.connect()) {
      task.catchUp();
      reader.setAutoCommit(false);
      Queries.execute(reader, "LOCK sales.orders");
      log.transaction(insert(ORDERS, "0|first"));
      task.runUntil(() -> !target.query(WAITING).isEmpty());
      // Frames wait compressed, so only noise fills their queue.
      byte[] noise = new byte[5 << 19];
      new Random(1).nextBytes(noise);
      log.transaction(insert(ORDERS, "1|" + HexFormat.of().formatHex(noise)));
      other.transaction(insert(LEADS, "7"));

      task.runUntil(() -> task.isPaused(log) && task.hasAll(other.partition));
      task.runUntil(() -> !task.metrics().isCaughtUp());

      task.rebalance();
      reader.commit();
      task.catchUp();
    }
    assertThat(target.query("SELECT id FROM sales.orders ORDER BY 1")).containsExactly("0", "1");
  }

  @Test
  void twoLogsMayNotShareATable() {
    log.copy(ORDERS, "1|ours");
    apply(settings(target), log);
    other.copy(ORDERS, "1|theirs");

    assertThat(failure(settings(target), other))
        .contains("sales.orders", "topic shop", "map the schema");
    apply(settings(target, "schema.mapping=sales:crm"), other);

    assertThat(target.query("TABLE sales.orders")).containsExactly("1|ours");
    assertThat(target.query("TABLE crm.orders")).containsExactly("1|theirs");
  }
}
