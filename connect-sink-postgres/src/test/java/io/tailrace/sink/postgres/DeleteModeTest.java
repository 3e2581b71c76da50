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
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DeleteModeTest {
  private static final Table ORDERS = table("1", "public.orders", "id integer*", "note text");
  private static final String ROWS =
      "SELECT id, note, _cdc_deleted, _cdc_lsn FROM orders ORDER BY 1";

  @AutoClose private final TestDatabase target = TestServer.shared().createDatabase();
  private final TestLog log = new TestLog("shop");

  @Test
  void aTargetCanGoFromHardToSoftButNotBack() {
    log.copy(ORDERS, "1|a", "2|b", "3|c");
    log.transaction(delete(ORDERS, "1|\\U"));
    apply(settings(target), log);

    log.transaction(delete(ORDERS, "2|\\U"));
    apply(settings(target, "delete.mode=soft"), log);

    assertThat(target.query(ROWS)).containsExactly("2|b|t|3", "3|c|f|null");
    assertThat(failure(settings(target), log)).contains("hold tombstones", "delete.mode=soft");
  }

  @Test
  void aCopyWithARefusedRowStillMarksAndRevivesTheOthers() {
    log.copy(ORDERS, "1|a", "2|b");
    log.transaction(delete(ORDERS, "2|\\U"));
    apply(settings(target, "delete.mode=soft"), log);
    target.execute("ALTER TABLE orders ADD CHECK (note <> 'bad')");

    log.copy(ORDERS, "2|back", "3|bad");
    apply(settings(target, "delete.mode=soft", "on.row.error=quarantine"), log);

    assertThat(target.query(ROWS)).containsExactly("1|a|t|2", "2|back|f|null");
    assertThat(target.query("SELECT key FROM tailrace.dead_letters")).containsExactly("(id)=(3)");
  }
}
