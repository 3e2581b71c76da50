package io.tailrace.sink.postgres;

import static io.tailrace.sink.postgres.LocalSink.apply;
import static io.tailrace.sink.postgres.LocalSink.failure;
import static io.tailrace.sink.postgres.LocalSink.settings;
import static io.tailrace.sink.postgres.TestLog.insert;
import static io.tailrace.sink.postgres.TestLog.table;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.model.Table;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.sink.postgres.config.SinkConfig;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OffsetsTest {
  private static final Table VISITS = table("1", "public.visits", "page text");
  private static final String OFFSET = "SELECT next_offset FROM tailrace.status WHERE log = 'shop'";

  @AutoClose private final TestDatabase target = TestServer.shared().createDatabase();
  private final TestLog log = new TestLog("shop");
  private final Map<String, String> settings = settings(target, "topics=crm, shop");

  @Test
  void aLogThatIsReadAgainChangesNothingHoweverManyRunsItHolds() {
    log.copy(VISITS);
    for (int run = 0; run < 40; run++) {
      log.restart();
      log.transaction(insert(VISITS, "run " + run));
    }
    apply(settings, log);
    List<String> versions = target.query("SELECT xmin, page FROM visits ORDER BY page");

    moveTo(null);
    assertThat(target.queryOne(OFFSET)).isEqualTo("0");
    apply(settings, log);

    assertThat(target.query("SELECT xmin, page FROM visits ORDER BY page"))
        .hasSize(40)
        .isEqualTo(versions);
  }

  @Test
  void aResetThatNamesNoPartitionCoversTheConnectorsTopicsOnly() {
    apply(settings, log);
    apply(settings, new TestLog("unrelated"));

    new PostgresSinkConnector().alterOffsets(settings, Map.of());

    assertThat(target.query("SELECT log, next_offset FROM tailrace.status ORDER BY log"))
        .containsExactly("shop|0", "unrelated|1");
  }

  @Test
  void theOnlyWayForwardIsPastAnUnreadableRecord() {
    log.copy(VISITS);
    apply(settings, log);
    log.transaction(insert(VISITS, "before"));
    long foreign = log.records.size();
    log.records.add(Map.of("hello", "world"));
    log.transaction(insert(VISITS, "after"));
    assertThatThrownBy(() -> moveTo(foreign + 1)).hasMessageContaining("would lose changes");

    assertThat(failure(settings, log)).contains("offset " + foreign, "not a Tailrace frame");
    assertThatThrownBy(() -> moveTo(foreign + 2)).hasMessageContaining("would lose changes");
    moveTo(foreign + 1);
    apply(settings, log);

    assertThat(target.query("TABLE visits ORDER BY 1")).containsExactly("after", "before");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aResetForgetsTheRecordsThatWereSkipped(boolean passed) {
    log.copy(VISITS);
    long foreign = log.records.size();
    log.records.add(Map.of("hello", "world"));
    failure(settings, log);
    moveTo(foreign + 1);
    if (passed) {
      log.transaction(insert(VISITS, "old"));
      apply(settings, log);
    }

    TestLog recreated = new TestLog("shop");
    recreated.copy(VISITS, "new");
    recreated.transaction(insert(VISITS, "newer"));
    assertThat(recreated.records).hasSizeGreaterThan((int) foreign + 1);
    moveTo(null);
    apply(settings, recreated);

    assertThat(target.query("TABLE visits ORDER BY 1")).containsExactly("new", "newer");
  }

  @Test
  void aNewTargetMayBeginAtALaterRun() {
    log.copy(table("9", "public.obsolete", "id integer*"));
    long later = log.records.size();
    log.startOver();
    log.copy(VISITS, "home");

    moveTo(later);
    apply(settings, log);

    assertThat(target.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"))
        .containsExactly("visits");
  }

  @Test
  void onlyEventsAndOffsetsThatWereSetBeforeAnyRunAreSettled() {
    SinkConfig config = new SinkConfig(settings);
    SinkOffsets offsets = new SinkOffsets(config);
    assertThat(offsets.settled().join()).isEmpty();

    apply(settings, new TestLog("crm"));
    moveTo(5L);
    target.execute(
        "INSERT INTO tailrace.event_offsets SELECT '%s', unnest('{crm,events}'::text[]), 0"
            .formatted(config.name()));

    assertThat(offsets.settled().join()).isEqualTo(Map.of("shop", 5L, "events", Long.MAX_VALUE));
  }

  private void moveTo(Long offset) {
    new PostgresSinkConnector()
        .alterOffsets(settings, Collections.singletonMap(log.partition, offset));
  }
}
