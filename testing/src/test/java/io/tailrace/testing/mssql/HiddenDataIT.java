package io.tailrace.testing.mssql;

import static io.tailrace.testing.mssql.PreflightIT.findings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.testing.harness.Connectors;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.mssql.standin.Behaviour;
import io.tailrace.testing.mssql.standin.Behaviour.Quirk;
import io.tailrace.testing.source.LocalTask;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rows, values and columns that a plain SELECT leaves out without an error. */
class HiddenDataIT {
  private static final String MASKED =
      "id int PRIMARY KEY, pin int MASKED WITH (FUNCTION = 'default()'), twice AS pin * 2";

  @Test
  void aLoginThatMightNotSeeARowFilterCopiesNothing() {
    try (Mirror mirror = Mirror.of(SourceDatabase.create())) {
      SourceDatabase source = mirror.source();
      Pipeline pipeline = mirror.pipeline();
      source.createTracked("t", "id int PRIMARY KEY");
      source.execute("INSERT INTO t (id) VALUES (1), (2)");
      mirror.start();

      source.revoke("VIEW DEFINITION");
      filter(source);
      source.execute("ALTER TABLE t ADD n int");
      String remedy = "GRANT VIEW DEFINITION TO [" + source.login() + "]";
      mirror.awaitStop(remedy);
      assertThat(pipeline.target().query("SELECT id FROM dbo.t")).hasSize(2);
      assertThat(findings(source, true, Map.of())).singleElement().asString().endsWith(remedy);
      assertStops(source, Map.of("snapshot.mode", "never"), remedy);

      source.execute(remedy);
      assertStops(source, Map.of(), "dbo.t has a row-level security filter");

      source.execute("ALTER SECURITY POLICY dbo.tenants DROP FILTER PREDICATE ON dbo.t");
      Connectors.restart(pipeline.connect(), pipeline.sourceName());
      pipeline.awaitRecovery(pipeline.sourceName());
      mirror.awaitEqual();
    }
  }

  /** Without a snapshot, a changed row that a filter hides looks like one that was just deleted. */
  @Test
  void norDoesItReadChangesWithoutSnapshotIsolation() {
    try (SourceDatabase source = SourceDatabase.create()) {
      source.set("ALLOW_SNAPSHOT_ISOLATION OFF");
      source.createTracked("t", "id int PRIMARY KEY");
      source.execute("INSERT INTO t (id) VALUES (0)");
      try (LocalTask task = source.task(Map.of())) {
        task.pollUntilCopied(1);
        source.revoke("VIEW DEFINITION");
        filter(source);
        source.execute("INSERT INTO t (id) VALUES (1), (2)");
        assertThatThrownBy(() -> task.pollToOffset(offset -> offset.position().major() == 2))
            .hasMessageContaining("GRANT VIEW DEFINITION");
      }
    }
  }

  private static void filter(SourceDatabase source) {
    source.execute(
        "CREATE FUNCTION dbo.mine(@id int) RETURNS TABLE WITH SCHEMABINDING"
            + " AS RETURN SELECT 1 AS ok WHERE @id > 1",
        "CREATE SECURITY POLICY dbo.tenants ADD FILTER PREDICATE dbo.mine(id) ON dbo.t");
  }

  @Test
  void maskedValuesNeverArriveNorDoThoseComputedFromThem() {
    try (Mirror mirror = Mirror.of(SourceDatabase.create())) {
      SourceDatabase source = mirror.source();
      Pipeline pipeline = mirror.pipeline();
      source.createTracked("t", MASKED);
      source.execute("INSERT INTO t (id, pin) VALUES (1, 21)");
      assertStops(source, Map.of("columns.exclude", "dbo.t.pin"), "dbo.t.twice is masked");
      assertStops(source, Map.of("restricted.tables", "allow"), "dbo.t.pin is masked");
      assertThat(findings(source, true, Map.of("columns.exclude", "dbo.t.pin, dbo.t.twice")))
          .isEmpty();

      source.grant("UNMASK");
      pipeline.sourceSetting("columns.exclude", "dbo.t.pin").start();
      pipeline.awaitRows("TABLE dbo.t", List.of("1|42"));

      source.revoke("UNMASK");
      source.execute("UPDATE t SET pin = 22");
      assertThat(pipeline.awaitBroken("dbo.t")).contains("dbo.t.twice is masked", "GRANT UNMASK");
      assertThat(pipeline.target().query("TABLE dbo.t")).containsExactly("1|42");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void unmaskCountsOnWhateverTheServerGrantsItOn(boolean byColumn) {
    Set<Quirk> quirks = byColumn ? Set.of() : Set.of(Quirk.UNMASK_ONLY_ON_DATABASE);
    try (SourceDatabase source = SourceDatabase.create(new Behaviour(quirks))) {
      source.createTracked("[a.]]t]", MASKED);
      assertThat(findings(source, true, Map.of())).hasSize(2);
      source.grant(byColumn ? "UNMASK ON [a.]]t] (pin)" : "UNMASK");
      assertThat(findings(source, true, Map.of())).isEmpty();
    }
  }

  @Test
  void hiddenPeriodColumnsArrive() {
    try (Mirror mirror = Mirror.of(SourceDatabase.create())) {
      SourceDatabase source = mirror.source();
      source.createTracked(
          "t",
          """
          id int PRIMARY KEY,
          since datetime2(0) GENERATED ALWAYS AS ROW START HIDDEN NOT NULL,
          until datetime2(0) GENERATED ALWAYS AS ROW END HIDDEN NOT NULL,
          PERIOD FOR SYSTEM_TIME (since, until)""");
      source.execute("INSERT INTO t (id) VALUES (1)");
      Pipeline pipeline = mirror.pipeline().start();
      String periods = "SELECT id, CAST(since AS varchar(19)), CAST(until AS varchar(19)) FROM ";
      pipeline.awaitRows(periods + "dbo.t", source.query(periods + "t"));
      source.execute("INSERT INTO t (id) VALUES (2)");
      pipeline.awaitRows(periods + "dbo.t ORDER BY id", source.query(periods + "t ORDER BY id"));
    }
  }

  /** A scheduled run, which fails where a stream would go on without the table. */
  private static void assertStops(
      SourceDatabase source, Map<String, String> settings, String cause) {
    Map<String, String> once = new HashMap<>(settings);
    once.put("mode", "once");
    try (LocalTask task = source.task(once)) {
      assertThatThrownBy(() -> task.pollUntilCopied(1)).hasMessageContaining(cause);
    }
  }
}
