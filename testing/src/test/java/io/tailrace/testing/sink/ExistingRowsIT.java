package io.tailrace.testing.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Connectors;
import io.tailrace.testing.harness.Pipeline;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A target that has tables and rows of its own. */
class ExistingRowsIT {
  @AutoClose private final Pipeline pipeline = Pipeline.postgres();
  private final TestDatabase source = pipeline.source();
  private final TestDatabase target = pipeline.target();

  @Test
  void aCopyACreateAndARenameEachStopAtTheTargetsRowsUntilARemedy() {
    String users = "CREATE TABLE users (id serial PRIMARY KEY, mail text UNIQUE)";
    source.execute(
        users, "ALTER TABLE users ADD note text", "INSERT INTO users VALUES (5000, 'new')");
    source.execute("SELECT setval('users_id_seq', 5000)");
    target.execute(
        users,
        "INSERT INTO users (mail) SELECT generate_series(1, 1000)",
        "CREATE TABLE audit AS SELECT 'mine' AS word",
        "CREATE TABLE report AS SELECT 'mine' AS word");
    pipeline.sinkSetting("on.row.error", "quarantine").start();

    awaitRefusalOf("public.users");
    assertThat(target.query("TABLE users ORDER BY id")).hasSize(1000).startsWith("1|1");
    target.execute("ALTER TABLE users RENAME TO old_users");
    restart();
    pipeline.awaitRows("TABLE users", List.of("5000|new|null"));
    pipeline.awaitRows(
        "SELECT indexname FROM pg_indexes WHERE tablename = 'users' ORDER BY 1",
        List.of("users_mail_key_mirror", "users_pkey_mirror"));

    source.execute("CREATE TABLE audit (word text); INSERT INTO audit VALUES ('x')");
    awaitRefusalOf("public.audit");
    assertThat(target.query("TABLE audit")).containsExactly("mine");
    target.execute("DELETE FROM audit");
    restart();
    pipeline.awaitRows("TABLE audit", List.of("x"));
    source.execute("DROP TABLE audit");
    pipeline.awaitRows("SELECT to_regclass('audit')", List.of("null"));

    Commands.resync(0, pipeline);
    source.execute("ALTER TABLE users RENAME TO report");
    awaitRefusalOf("public.report");
    assertThat(target.query("TABLE report")).containsExactly("mine");
    pipeline.sinkSetting("on.existing.rows", "replace").startSink();
    pipeline.awaitRecovery(pipeline.sinkName());
    pipeline.awaitRows("TABLE report", List.of("5000|new|null"));

    source.execute("DROP TABLE report");
    pipeline.awaitRows("SELECT to_regclass('report')", List.of("null"));
    assertThat(target.queryOne("INSERT INTO old_users DEFAULT VALUES RETURNING id"))
        .isEqualTo("1001");
    assertThat(target.query("TABLE tailrace.dead_letters")).isEmpty();
  }

  private void awaitRefusalOf(String table) {
    assertThat(pipeline.awaitFailure(pipeline.sinkName()))
        .contains(table + " has rows", "on.existing.rows=replace");
  }

  private void restart() {
    Connectors.restart(pipeline.connect(), pipeline.sinkName());
    pipeline.awaitRecovery(pipeline.sinkName());
  }
}
