package io.tailrace.testing.mssql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.mssql.standin.Interference;
import io.tailrace.testing.source.BrokenCauses;
import io.tailrace.testing.source.Downstream;
import io.tailrace.testing.source.LocalTask;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A table that cannot be mirrored is broken until its remedy, and the others flow. */
class BrokenTablesIT {
  private static final String MASKED = " ADD pin int MASKED WITH (FUNCTION = 'default()')";
  private static final String ENCRYPTED =
      " ADD pin int ENCRYPTED WITH (COLUMN_ENCRYPTION_KEY = cek, ENCRYPTION_TYPE = RANDOMIZED, ALGORITHM = 'AEAD_AES_256_CBC_HMAC_SHA_256')";
  private static final String NUL = "N'a' + NCHAR(0) + N'b'";

  @AutoClose private final Mirror mirror = Mirror.of(SourceDatabase.create());
  private final SourceDatabase source = mirror.source();
  private final Pipeline pipeline = mirror.pipeline().sinkSetting("fault.timeout.ms", "600000");
  private int policies;

  @Test
  void aCauseInTheCatalogEndsWithItsRemedyOrTheTable() {
    create("ok", "masked", "filtered", "untracked", "hidden", "dropped");
    source.createTracked("clash", "k varchar(9) PRIMARY KEY");
    mirror.start();

    source.execute(
        "ALTER TABLE masked" + MASKED,
        "ALTER TABLE dropped" + MASKED,
        "ALTER TABLE untracked DISABLE CHANGE_TRACKING",
        "ALTER TABLE clash ADD _key_k int");
    source.createTracked("variant", "k sql_variant PRIMARY KEY");
    source.deny("VIEW DEFINITION ON hidden");
    filter("filtered", "@id > 1");
    String[] broken = {
      "dbo.masked",
      "dbo.filtered",
      "dbo.untracked",
      "dbo.hidden",
      "dbo.dropped",
      "dbo.clash",
      "dbo.variant"
    };
    Map<String, String> causes = BrokenCauses.await(pipeline, broken);
    assertThat(causes.get("dbo.clash")).contains("two columns named _key_k", "Rename");
    assertThat(causes.get("dbo.variant")).contains("sql_variant, which has no mapping");

    pipeline.haltSource();
    for (String table : List.of("ok", "masked", "filtered", "untracked", "hidden")) {
      source.execute("UPDATE " + table + " SET v = 'new'");
    }
    pipeline.resumeSource();
    pipeline.awaitRows("TABLE dbo.ok", List.of("1|new"));
    assertThat(BrokenCauses.await(pipeline, broken)).isEqualTo(causes);

    source.execute("DROP TABLE dropped", "DROP TABLE variant");
    source.execute("EXEC sp_rename 'dbo.clash._key_k', 'n', 'COLUMN'");
    run(causes.get("dbo.masked"), "GRANT UNMASK");
    run(causes.get("dbo.filtered"), "ALTER SECURITY POLICY");
    run(causes.get("dbo.untracked"), "ALTER TABLE");
    run(causes.get("dbo.hidden"), "GRANT VIEW DEFINITION ON");
    mirror.awaitEqual();
    BrokenCauses.await(pipeline);
  }

  @Test
  void aCauseThatOnlyReadingShowsEndsWithItsRemedyAndAResync() {
    create("ok", "text", "denied", "failing", "tenants", "sealed");
    source.createTracked("keyed", "k nvarchar(9) PRIMARY KEY");
    source.createTracked("excluded", "k nvarchar(9) PRIMARY KEY");
    filter("tenants", "@id > 0");
    pipeline.sourceSetting("restricted.tables", "allow");
    mirror.start();

    source.deny("SELECT ON denied");
    source.execute(
        "UPDATE text SET v = " + NUL,
        "UPDATE denied SET v = 'new'",
        "INSERT INTO keyed (k) VALUES (" + NUL + ")",
        "INSERT INTO excluded (k) VALUES (" + NUL + ")",
        "INSERT INTO tenants (id) VALUES (0)",
        "CREATE TABLE fresh (id int PRIMARY KEY, v nvarchar(9))",
        "INSERT INTO fresh (id, v) VALUES (1, " + NUL + ")");
    source.track("fresh");
    source.interfere(
        (sql, rows) -> {
          if (sql.contains("t.[v] FROM") && sql.contains("[failing]")) {
            throw Interference.error(8134);
          }
        });
    source.execute("UPDATE ok SET v = 'new'");
    pipeline.awaitRows("TABLE dbo.ok", List.of("1|new"));
    Map<String, String> causes =
        BrokenCauses.await(
            pipeline,
            "dbo.text",
            "dbo.denied",
            "dbo.failing",
            "dbo.tenants",
            "dbo.keyed",
            "dbo.excluded",
            "dbo.fresh");
    assertThat(causes.values())
        .allMatch(cause -> cause.contains("run `tailrace resync` for the table"));
    assertThat(causes.get("dbo.fresh")).contains("dbo.fresh.v holds a NUL", "Correct the value");
    assertThat(causes.get("dbo.keyed")).contains("change the key, or exclude the table");
    assertThat(causes.get("dbo.failing")).contains("Error 8134", "columns.exclude");
    assertThat(causes.get("dbo.tenants")).contains("key 0, that the login cannot see");
    source.execute("ALTER TABLE sealed" + ENCRYPTED, "UPDATE sealed SET v = 'new'");
    assertThat(pipeline.awaitBroken("dbo.sealed"))
        .contains("dbo.sealed.pin is encrypted", "Add it to columns.exclude");

    pipeline.haltSource();
    run(causes.get("dbo.denied"), "GRANT SELECT");
    source.execute(
        "UPDATE text SET v = 'ab'", "UPDATE fresh SET v = 'ab'", "UPDATE keyed SET k = 'c'");
    pipeline.sourceSetting("tables.exclude", "dbo.excluded");
    pipeline.sourceSetting("columns.exclude", "dbo.failing.v, dbo.sealed.pin").startSource();
    pipeline.resumeSource();
    pipeline.awaitRows("SELECT * FROM dbo.failing, dbo.keyed, dbo.fresh", List.of("1|c|c|1|ab"));
    pipeline.awaitRows("TABLE dbo.sealed", List.of("1|new"));
    // A copy would only lack the hidden row, so no restart makes one unasked.
    BrokenCauses.await(pipeline, "dbo.tenants");

    source.execute("ALTER SECURITY POLICY dbo.policy1 DROP FILTER PREDICATE ON dbo.tenants");
    filter("tenants", "@id >= 0");
    Commands.resync(0, pipeline, "dbo.tenants");
    BrokenCauses.await(pipeline);
    // What is excluded goes on both sides, so that the rest can be compared.
    source.execute(
        "DROP TABLE excluded",
        "ALTER TABLE failing DROP COLUMN v",
        "ALTER TABLE sealed DROP COLUMN pin");
    pipeline.target().execute("DROP TABLE dbo.excluded");
    mirror.awaitEqual();
  }

  @Test
  void inDebeziumsFormatItStopsTheTaskAndTheRemedyCostsNoDelete() {
    Map<String, String> events = Map.of("output.format", "debezium");
    Downstream downstream = new Downstream();
    source.createTracked("t", "k nvarchar(9) PRIMARY KEY");
    source.execute("INSERT INTO t (k) VALUES ('a')");
    SourceOffset stored;
    try (LocalTask task = source.task(events)) {
      task.onRecord(downstream);
      stored = task.pollUntilCopied(1);
      source.execute("UPDATE t SET k = " + NUL);
      assertThatThrownBy(() -> task.pollUntil(() -> false)).hasMessageContaining("change the key");
    }
    source.execute("UPDATE t SET k = 'c'", "ALTER TABLE t" + MASKED);
    try (LocalTask task = source.task(events, stored)) {
      assertThatThrownBy(() -> task.pollUntil(() -> false)).hasMessageContaining("GRANT UNMASK");
      assertThat(task.offsets()).isEmpty();
    }
    source.grant("UNMASK");
    try (LocalTask task = source.task(events, stored)) {
      downstream.await(task, "t", "c|null|c");
    }
  }

  private void create(String... tables) {
    for (String table : tables) {
      source.createTracked(table, "id int PRIMARY KEY, v nvarchar(9)");
      source.execute("INSERT INTO " + table + " (id, v) VALUES (1, 'old')");
    }
  }

  private void filter(String table, String condition) {
    policies++;
    source.execute(
        "CREATE FUNCTION dbo.shown%s(@id int) RETURNS TABLE WITH SCHEMABINDING AS RETURN SELECT 1 AS ok WHERE %s"
            .formatted(policies, condition),
        "CREATE SECURITY POLICY dbo.policy%1$s ADD FILTER PREDICATE dbo.shown%1$s(id) ON dbo.%2$s"
            .formatted(policies, table));
  }

  private void run(String cause, String start) {
    source.execute(
        BrokenCauses.statement(cause, start)
            .replace("<user>", source.login())
            .replace("<policy>", "dbo.policy" + policies));
  }
}
