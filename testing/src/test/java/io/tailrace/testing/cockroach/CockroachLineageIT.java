package io.tailrace.testing.cockroach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.source.cockroach.CockroachSourceTask;
import io.tailrace.testing.cockroach.standin.Quirk;
import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.source.LocalTask;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A wrong URL or a restored backup stops the task, and leaves the newer target as it is. */
class CockroachLineageIT {
  private static final String ADMIN = "root";
  private static final String TABLE = "CREATE TABLE t (id INT PRIMARY KEY)";
  private static final String FROM_BACKUP = " FROM LATEST IN 'userfile:///backup'";
  private static final String ELSEWHERE = "another cluster or database";
  private static final String RESTORED = "public.t may have been restored from a backup";

  private final Cockroach server = Cockroach.standIn(Quirk.INTERNALS_GATED);
  private final SourceDatabase source;

  CockroachLineageIT() throws SQLException {
    source = new SourceDatabase(server);
    source.execute(
        TABLE,
        "INSERT INTO t VALUES (1)",
        "BACKUP DATABASE " + source.name() + " INTO 'userfile:///backup'",
        "INSERT INTO t VALUES (2)");
  }

  @AfterEach
  void close() throws SQLException {
    source.close();
  }

  @Test
  void aWrongUrlStopsTheTaskUntilItIsCorrected() throws SQLException {
    try (Pipeline pipeline = mirror();
        SourceDatabase neighbour = new SourceDatabase(server)) {
      neighbour.execute(TABLE);
      pipeline.sourceSetting("connection.url", neighbour.url()).startSource();
      assertStopped(pipeline, ELSEWHERE);

      pipeline.sourceSetting("connection.url", source.url()).startSource();
      pipeline.awaitRecovery(pipeline.sourceName());
      source.execute("INSERT INTO t VALUES (3)");
      source.awaitSameTables(pipeline, "t");
    }
  }

  @Test
  void aRestoredTableStopsTheTaskUntilAResync() throws SQLException {
    try (Pipeline pipeline = mirror()) {
      pipeline.haltSource();
      source.execute("DROP TABLE t", "RESTORE TABLE t" + FROM_BACKUP);
      pipeline.resumeSource();
      assertStopped(pipeline, RESTORED);

      resync(pipeline);
    }
  }

  @Test
  void aRestoredDatabaseThatTakesTheNameStopsARunningTaskUntilAResync() throws SQLException {
    try (Pipeline pipeline = mirror()) {
      source.execute(
          "RESTORE DATABASE " + source.name() + FROM_BACKUP + " WITH new_db_name = 'restored'",
          "BEGIN",
          "ALTER DATABASE " + source.name() + " RENAME TO damaged",
          "ALTER DATABASE restored RENAME TO " + source.name(),
          "COMMIT");
      assertStopped(pipeline, ELSEWHERE);

      resync(pipeline);
    }
  }

  @Test
  void anotherClusterWithTheSameIdsStopsTheTask() throws SQLException {
    try (SourceDatabase twin = new SourceDatabase(Cockroach.standIn(Quirk.INTERNALS_GATED))) {
      twin.execute(TABLE);
      assertStops(twin.taskAs(ADMIN, copiedAs(ADMIN)), ELSEWHERE);
    }
  }

  @Test
  void aTableThatIsRestoredUnderARunningTaskStopsIt() throws SQLException {
    LocalTask task = source.taskAs(ADMIN);
    task.pollUntilCopied(1);
    source.execute("BEGIN", "DROP TABLE t", "RESTORE TABLE t" + FROM_BACKUP, "COMMIT");
    assertStops(task, RESTORED);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTableThatIsRestoredAfterTheOldOneWasSetAsideStopsTheTask(boolean restarted)
      throws SQLException {
    Map<String, String> config = source.config();
    config.put("tables.include", "public.t");
    LocalTask task = new LocalTask(new CockroachSourceTask(), config, null);
    task.pollUntilCopied(1);
    source.execute("ALTER TABLE t RENAME TO damaged");
    SourceOffset stored = task.pollToOffset(offset -> offset.listed().isEmpty());
    if (restarted) {
      task.close();
    }
    source.execute("RESTORE TABLE t" + FROM_BACKUP);
    assertStops(
        restarted ? new LocalTask(new CockroachSourceTask(), config, stored) : task, RESTORED);
  }

  @Test
  void aRestoreInExpiredHistoryStopsTheTask() throws SQLException {
    SourceOffset stored = copiedAs(ADMIN);
    source.execute("DROP TABLE t", "RESTORE TABLE t" + FROM_BACKUP);
    source.collectGarbage("t");
    assertStops(source.taskAs(ADMIN, stored), RESTORED);
  }

  @Test
  void aTableThatIsCreatedAnewIsFollowed() throws SQLException {
    SourceOffset stored = copiedAs(ADMIN);
    source.execute("DROP TABLE t", TABLE, "INSERT INTO t VALUES (1)");
    try (LocalTask task = source.taskAs(ADMIN, stored)) {
      SourceOffset later =
          task.pollToOffset(
              offset ->
                  offset.finished().size() == 1 && !offset.listed().containsAll(stored.listed()));
      assertThat(later.epoch()).isEqualTo(stored.epoch());
    }
  }

  @Test
  void expiredHistoryOfAClusterThatHidesItsIdStopsTheTask() throws SQLException {
    String user = source.createReader("t");
    SourceOffset stored = copiedAs(user);
    source.collectGarbage("t");
    assertStops(source.taskAs(user, stored), "gc.ttlseconds");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aClusterThatHidesItsIdIsToldByItsTables(boolean empty) throws SQLException {
    String user = source.createReader("t");
    try (SourceDatabase twin = new SourceDatabase(Cockroach.standIn(Quirk.INTERNALS_GATED))) {
      if (!empty) {
        twin.execute("CREATE TABLE t (k STRING PRIMARY KEY)");
        twin.execute("GRANT SELECT, CHANGEFEED ON TABLE t TO " + user);
      }
      twin.execute("SET CLUSTER SETTING kv.rangefeed.enabled = true");
      assertStops(twin.taskAs(user, copiedAs(user)), "lacks the offset's tables");
    }
  }

  private Pipeline mirror() throws SQLException {
    Pipeline pipeline = Pipeline.from(source.config()).start();
    source.awaitSameTables(pipeline, "t");
    return pipeline;
  }

  private void resync(Pipeline pipeline) throws SQLException {
    Commands.resync(0, pipeline);
    pipeline.awaitRecovery(pipeline.sourceName());
    source.awaitSameTables(pipeline, "t");
  }

  private SourceOffset copiedAs(String user) {
    try (LocalTask task = source.taskAs(user)) {
      return task.pollUntilCopied(1);
    }
  }

  private static void assertStopped(Pipeline pipeline, String cause) {
    assertThat(pipeline.awaitFailure(pipeline.sourceName())).contains(cause, "tailrace resync");
    assertThat(pipeline.target().query("SELECT id FROM t ORDER BY id")).containsExactly("1", "2");
  }

  private static void assertStops(LocalTask task, String cause) {
    try (task) {
      assertThatThrownBy(() -> task.pollUntil(() -> false))
          .hasMessageContainingAll(cause, "tailrace resync");
    }
  }
}
