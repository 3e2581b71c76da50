package io.tailrace.testing.mssql;

import static io.tailrace.testing.harness.Pipeline.patiently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.log.Frame;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import io.tailrace.core.source.api.SourceMetricsMXBean;
import io.tailrace.testing.mssql.standin.Behaviour;
import io.tailrace.testing.mssql.standin.Interference;
import io.tailrace.testing.source.Downstream;
import io.tailrace.testing.source.LocalTask;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TimeZone;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TaskIT {
  private static final Map<String, String> FAIL = Map.of("on.position.lost", "fail");

  private final SourceDatabase source = SourceDatabase.create();

  @BeforeEach
  void createTable() {
    source.createTracked("t", "id int PRIMARY KEY, v varchar(8000)");
  }

  @AfterEach
  void dropDatabase() {
    source.close();
  }

  @Test
  void resumesFromVersionZeroWithoutACopy() throws Exception {
    source.execute("ALTER TABLE t DISABLE CHANGE_TRACKING", "INSERT INTO t (id) VALUES (0)");
    source.track("t");
    SourceOffset stored = source.runOnce();
    assertThat(stored.position()).isEqualTo(Position.counter(0));

    source.execute(
        "INSERT INTO t (id) VALUES (1), (2)",
        "UPDATE t SET v = 'a' WHERE id = 1",
        "UPDATE t SET v = 'b' WHERE id = 1");
    try (LocalTask task = source.task(Map.of(), stored)) {
      task.pollToOffset(offset -> offset.position().major() == 3);
      assertThat(task.metrics().getUpserts()).isEqualTo(2);
      assertThat(task.offsets()).allMatch(offset -> offset.finished().size() == 1);
    }
  }

  @Test
  void onceDeliversStoresEveryNewerVersionAndThenLetsGo() throws Exception {
    source.execute("INSERT INTO t (id) SELECT value FROM GENERATE_SERIES(1, 5000)");
    SourceOffset first = source.runOnce();
    assertThat(first.finished()).hasSize(1);

    source.createTracked("other", "id int PRIMARY KEY");
    source.execute("INSERT INTO other (id) VALUES (1)");
    Map<String, String> onlyT = Map.of("mode", "once", "tables.include", "dbo.t");
    try (LocalTask task = source.task(onlyT, first)) {
      SourceOffset second =
          task.pollToOffset(
              offset -> !offset.notes().get("done").equals(first.notes().get("done")));
      assertThat(second.position().major())
          .isEqualTo(source.version())
          .isGreaterThan(first.position().major());
      assertThat(task.metrics().getCopiedRows()).isZero();
      patiently().until(() -> source.connectorConnections() == 0);
    }
  }

  @Test
  void theDurableVersionMovesOnlyWithAStoredOffset() throws Exception {
    source.execute("INSERT INTO t (id) VALUES (1)");
    SourceOffset start = source.runOnce();
    try (LocalTask task = source.task(Map.of(), start)) {
      SourceMetricsMXBean metrics = task.metrics();
      task.pollUntil(metrics::isCaughtUp);
      assertThat(metrics.getDurablePosition()).isEqualTo("1");

      source.execute("INSERT INTO t (id) VALUES (2)");
      SourceOffset sent = task.pollToOffset(offset -> offset.position().major() == 2);
      source.execute("INSERT INTO t (id) VALUES (3)");
      SourceOffset failed = task.pollToOffset(offset -> offset.position().major() == 3);
      assertThat(metrics.getSourcePosition()).isEqualTo("3");
      assertThat(metrics.getDurablePosition()).isEqualTo("1");

      task.commit(sent);
      patiently().until(() -> metrics.getDurablePosition().equals("2"));
      assertThat(metrics.getLag()).isEqualTo(1);
      assertThat(metrics.isCaughtUp()).isFalse();

      task.commit(failed);
      patiently().until(metrics::isCaughtUp);
    }
  }

  @Test
  void anIdlePollSendsNothingAndCostsTheSameForAnyNumberOfTables() {
    source.execute("INSERT INTO t (id) VALUES (1)");
    List<String> few = idlePoll(1);
    for (int i = 0; i < 30; i++) {
      source.createTracked("more" + i, "id int PRIMARY KEY");
    }
    source.execute("INSERT INTO t (id) VALUES (2)");

    assertThat(idlePoll(31)).isEqualTo(few).hasSize(3);
  }

  /** The statements from the start of one poll to that of the next. */
  private List<String> idlePoll(int tables) {
    try (LocalTask task = source.task(Map.of())) {
      task.pollUntilCopied(tables);
      int records = task.offsets().size();
      List<String> statements = new CopyOnWriteArrayList<>();
      source.interfere((sql, rows) -> statements.addAll(rows == 0 ? List.of(sql) : List.of()));
      task.pollUntil(() -> statements.size() > 12);
      assertThat(task.offsets()).hasSize(records);
      List<String> seen = List.copyOf(statements);
      int[] polls =
          IntStream.range(0, seen.size())
              .filter(i -> seen.get(i).contains("CURRENT_VERSION"))
              .toArray();
      return seen.subList(polls[1], polls[2]);
    }
  }

  @Test
  void aHeartbeatStoresTheVersionThatOtherTablesHaveMoved() {
    source.set("CHANGE_TRACKING (CHANGE_RETENTION = 1 MINUTES, AUTO_CLEANUP = ON)");
    source.createTracked("other", "id int PRIMARY KEY");
    try (LocalTask task = source.task(Map.of("tables.include", "dbo.t"))) {
      task.pollUntilCopied(1);
      int records = task.offsets().size();
      for (int id = 0; id < 5; id++) {
        source.execute("INSERT INTO other (id) VALUES (" + id + ")");
      }

      task.pollToOffset(offset -> offset.position().major() == 5);
      assertThat(task.offsets()).hasSize(records + 1);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"FROM CHANGETABLE", "SELECT TOP (1000)"})
  void aStopInTheMiddleOfAReadLeavesNothingBehind(String statement) throws InterruptedException {
    CountDownLatch reading = new CountDownLatch(1);
    Semaphore release = new Semaphore(0);
    source.execute("INSERT INTO t (id) SELECT value FROM GENERATE_SERIES(1, 900)");
    source.interfere(
        Interference.once(
            statement,
            800,
            () -> {
              reading.countDown();
              release.acquireUninterruptibly();
            }));
    LocalTask task = source.task(Map.of());
    try (task) {
      task.pollUntil(() -> !task.offsets().isEmpty());
      source.execute("UPDATE t SET v = 'changed'");
      task.pollUntil(() -> reading.getCount() == 0);
      assertThat(task.threads()).isNotEmpty();
    }
    patiently().until(() -> task.threads().isEmpty());
    release.release();
    patiently().until(() -> source.connectorConnections() == 0);
  }

  @Test
  void aStopDuringABlockedHandOverLeavesNothingBehind() throws Exception {
    LocalTask task = source.task(Map.of());
    try (task) {
      task.pollUntilCopied(1);
      source.execute(
          "INSERT INTO t (id, v) SELECT value, REPLICATE('x', 8000) FROM GENERATE_SERIES(1, 4000)");
      patiently().until(task::waitsForThePoll);
    }
    patiently().until(() -> task.threads().isEmpty());
    patiently().until(() -> source.connectorConnections() == 0);
  }

  @ParameterizedTest
  @CsvSource({
    "TRUNCATE TABLE t, it was truncated",
    "ALTER TABLE t DISABLE CHANGE_TRACKING; ALTER TABLE t ENABLE CHANGE_TRACKING, switched off and on",
    "ALTER TABLE t DISABLE CHANGE_TRACKING, dbo.t are not tracked",
    "clean up, changes after version 1 have expired",
    "restore, was restored"
  })
  void aLostPositionFailsTheTaskIfSoConfigured(String event, String cause) {
    source.backUp();
    source.execute("INSERT INTO t (id) VALUES (1)");
    SourceOffset stored = source.runOnce();
    source.execute("INSERT INTO t (id) VALUES (2)");
    switch (event) {
      case "clean up" -> source.cleanUp("t");
      case "restore" -> source.restore();
      default -> source.execute(event);
    }

    try (LocalTask task = source.task(FAIL, stored)) {
      assertThatThrownBy(() -> task.pollUntil(() -> false))
          .hasMessageContaining(cause)
          .hasMessageContaining("on.position.lost");
    }
  }

  @Test
  void aTruncateBeforeAnyTrackedCommitIsALostPositionToo() {
    source.execute("CREATE TABLE old (id int PRIMARY KEY)", "INSERT INTO old (id) VALUES (1)");
    source.track("old");
    try (LocalTask task = source.task(FAIL)) {
      task.pollUntilCopied(2);
      source.execute("TRUNCATE TABLE old");
      assertThatThrownBy(() -> task.pollUntil(() -> false))
          .hasMessageContaining("dbo.old cannot be followed");
    }
  }

  @Test
  void aTableThatIsDroppedWhileItIsProbedForATruncateIsSimplyGone() {
    source.execute("CREATE TABLE old (id int PRIMARY KEY)", "INSERT INTO old (id) VALUES (1)");
    source.track("old");
    try (LocalTask task = source.task(Map.of())) {
      task.pollUntilCopied(2);
      source.interfere(
          Interference.once("1 FROM [dbo].[old]", 0, () -> source.execute("DROP TABLE old")));
      source.execute("INSERT INTO t (id) VALUES (1)");
      task.pollToOffset(offset -> offset.position().major() == 1 && offset.finished().size() == 1);
    }
  }

  @Test
  void anotherDatabaseIsALostPositionEvenWithoutARecoveryFork() {
    Behaviour forkless = new Behaviour(Set.of(Behaviour.Quirk.NO_RECOVERY_VIEW));
    try (SourceDatabase one = SourceDatabase.create(forkless);
        SourceDatabase other = SourceDatabase.create(forkless)) {
      SourceOffset stored;
      try (LocalTask task = one.task(Map.of())) {
        stored = task.pollToOffset(offset -> true);
      }
      try (LocalTask task = other.task(FAIL, stored)) {
        assertThatThrownBy(() -> task.pollUntil(() -> false))
            .hasMessageContaining("is another database");
      }
    }
  }

  @Test
  void transientErrorsAreRetriedAndOthersAreNot() throws Exception {
    try (LocalTask task = source.task(Map.of())) {
      task.pollUntilCopied(1);
      List<RuntimeException> faults =
          List.of(
              Interference.error(1205),
              Interference.error(40613),
              Interference.error(983),
              Interference.error(9001),
              Interference.disconnect());
      for (RuntimeException fault : faults) {
        failNextWindow(fault);
        long version = source.version();
        task.pollToOffset(offset -> offset.position().major() == version);
      }
      assertThat(task.metrics().getRetries()).isEqualTo(faults.size());
      assertThat(task.metrics().getUpserts()).isEqualTo(2L * faults.size());

      failNextWindow(Interference.error(1105));
      assertThatThrownBy(() -> task.pollUntil(() -> false)).hasMessageContaining("Error 1105");
    }
  }

  @ParameterizedTest(name = "after {0} rows")
  @ValueSource(ints = {0, 1})
  void anErrorThatEndsEverySessionIsNamed(int sent) {
    Map<String, String> settings = Map.of("output.format", "debezium", "fault.timeout.ms", "0");
    Downstream downstream = new Downstream();
    source.execute("INSERT INTO t (id, v) VALUES (0, 'a')");
    SourceOffset stored;
    try (LocalTask task = source.task(settings)) {
      task.onRecord(downstream);
      stored = task.pollUntilCopied(1);
      source.interfere(
          (sql, rows) -> {
            if (rows == sent && sql.contains("t.[v] FROM") && sql.contains("CHANGETABLE")) {
              throw Interference.error(824);
            }
          });
      source.execute("INSERT INTO t (id, v) VALUES (1, 'b'), (2, 'c')");
      assertThatThrownBy(() -> task.pollUntil(() -> false))
          .hasMessageContainingAll("Error 824", "error log", "restart the task");
    }
    source.interfere(Interference.NONE);
    try (LocalTask task = source.task(settings, stored)) {
      downstream.await(task, "t", "0|a", "1|b", "2|c");
    }
  }

  /** Inserts two rows, and fails their window between them. */
  private void failNextWindow(RuntimeException fault) {
    source.interfere(
        Interference.once(
            "FROM CHANGETABLE",
            1,
            () -> {
              throw fault;
            }));
    long id = 2 * source.version();
    source.execute("INSERT INTO t (id) VALUES (%s), (%s)".formatted(id, id + 1));
  }

  @Test
  void timesDoNotDependOnTheZoneOfTheJvm() {
    TypeCase.createTable(source);
    TypeCase.insert(source, 1);
    TimeZone usual = TimeZone.getDefault();
    TimeZone.setDefault(TimeZone.getTimeZone("America/Sao_Paulo"));
    StringBuilder log = new StringBuilder();
    try (LocalTask task = source.task(Map.of())) {
      task.onRecord(record -> log.append(Frame.from(record.value()).body()));
      task.pollUntilCopied(2);
    } finally {
      TimeZone.setDefault(usual);
    }
    assertThat(TypeCase.ALL)
        .filteredOn(each -> each.targetType().matches("date|time.*"))
        .isNotEmpty()
        .allSatisfy(each -> assertThat(log).contains("\t" + each.text() + "\t"));
  }
}
