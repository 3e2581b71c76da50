package io.tailrace.testing.mssql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tailrace.core.config.Findings.Finding;
import io.tailrace.source.mssql.ChangeTrackingSourceConnector;
import io.tailrace.testing.mssql.standin.Behaviour;
import io.tailrace.testing.mssql.standin.Behaviour.Quirk;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PreflightIT {
  @Test
  void findsNothingInADatabaseSetUpByTheManual() {
    try (SourceDatabase source = SourceDatabase.create()) {
      source.createTracked("orders", "id int PRIMARY KEY, note nvarchar(20)");

      assertThat(findings(source, true, Map.of())).isEmpty();
      Map<String, String> byUri = Map.of("connection.url", source.uri());
      assertThat(findings(source, true, byUri)).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void eachStatementThatItNamesRemovesItsFinding(int seed) {
    try (Mirror mirror = Mirror.of(SourceDatabase.bare().behaving(Behaviour.of(seed)))) {
      SourceDatabase source = mirror.source();
      source.execute("CREATE TABLE [my ]]orders] (id int NOT NULL)");
      source.grant("VIEW DEFINITION ON SCHEMA::dbo");
      source.set("READ_ONLY WITH ROLLBACK IMMEDIATE");
      String master = source.uri().replace("/" + source.name(), "/master");
      assertThat(findings(source, true, Map.of("connection.url", master)))
          .singleElement()
          .asString()
          .contains("Name the database");
      String table = "[dbo].[my ]]orders]";
      String alter = "ALTER DATABASE [" + source.name() + "] SET ";

      for (String remedy :
          List.of(
              alter + "READ_WRITE",
              alter + "CHANGE_TRACKING = ON",
              "ALTER TABLE " + table + " ADD PRIMARY KEY (<columns>)",
              "ALTER TABLE " + table + " ENABLE CHANGE_TRACKING",
              "GRANT SELECT ON " + table + " TO [" + source.login() + "]",
              "GRANT VIEW CHANGE TRACKING ON " + table + " TO [" + source.login() + "]",
              "GRANT VIEW DEFINITION TO [" + source.login() + "]")) {
        assertThat(findings(source, true, Map.of())).anyMatch(found -> found.endsWith(remedy));
        source.execute(remedy.replace("<columns>", "id"));
      }
      assertThat(findings(source, true, Map.of())).isEmpty();
      assertThat(findings(source, false, Map.of()))
          .anyMatch(found -> found.endsWith(alter + "ALLOW_SNAPSHOT_ISOLATION ON"));
      source.execute(alter + "ALLOW_SNAPSHOT_ISOLATION ON");
      assertThat(findings(source, false, Map.of())).noneMatch(found -> found.contains("SNAPSHOT"));

      assertThat(findings(source, true, Map.of("columns.exclude", "*.*.id")))
          .singleElement()
          .asString()
          .contains("Take it out of columns.exclude");
      source.execute("INSERT INTO " + table + " (id) VALUES (1)");
      mirror.start();
    }
  }

  @Test
  void refusesTablesThatCannotBeMirroredExactly() {
    try (SourceDatabase source = SourceDatabase.create()) {
      source.execute("CREATE TABLE heap (id int)");
      source.createTracked(
          "masked", "id int PRIMARY KEY, pin int MASKED WITH (FUNCTION = 'default()')");
      source.createTracked("filtered", "id int PRIMARY KEY");
      source.execute(
          "CREATE FUNCTION dbo.mine(@id int) RETURNS TABLE WITH SCHEMABINDING"
              + " AS RETURN SELECT 1 AS ok WHERE @id > 0",
          "CREATE SECURITY POLICY dbo.tenants ADD FILTER PREDICATE dbo.mine(id) ON dbo.filtered");

      assertThat(findings(source, true, Map.of()))
          .satisfiesExactlyInAnyOrder(
              found -> assertThat(found).contains("dbo.heap has no primary key", "ADD PRIMARY KEY"),
              found -> assertThat(found).contains("dbo.masked.pin is masked", "GRANT UNMASK"),
              found -> assertThat(found).contains("dbo.filtered has a row-level", "DROP FILTER"));
      Map<String, String> excluding =
          Map.of("tables.exclude", "dbo.heap, dbo.filtered", "columns.exclude", "dbo.masked.pin");
      assertThat(findings(source, true, excluding)).isEmpty();
      Map<String, String> allowing =
          Map.of("tables.exclude", "dbo.heap", "restricted.tables", "allow");
      assertThat(findings(source, true, allowing))
          .singleElement()
          .asString()
          .contains("dbo.masked.pin is masked");
      source.grant("UNMASK");
      assertThat(findings(source, true, allowing)).isEmpty();
    }
  }

  @Test
  void warnsIfARestoreCouldGoUnseen() {
    Behaviour hiding = new Behaviour(Set.of(Quirk.NO_RECOVERY_VIEW, Quirk.COMMIT_TABLE_DENIED));
    try (SourceDatabase source = SourceDatabase.create(hiding)) {
      assumeTrue(source.isStandIn());
      source.createTracked("t", "id int PRIMARY KEY");
      source.execute("INSERT INTO t (id) VALUES (1)");
      source.revoke("VIEW DATABASE STATE");
      String remedy = "GRANT VIEW DATABASE STATE TO [" + source.login() + "]";

      assertThat(findings(source, false, Map.of())).anyMatch(found -> found.endsWith(remedy));
      source.execute(remedy);
      assertThat(findings(source, false, Map.of())).noneMatch(found -> found.endsWith(remedy));
    }
  }

  @Test
  void warnsOfWhatWouldBeLostOrMissed() {
    try (SourceDatabase source = SourceDatabase.create()) {
      source.createTracked("t", "code varchar(9) PRIMARY KEY, seen datetime2");
      Map<String, String> settings = Map.of("text.keys", "verbatim");

      assertThat(findings(source, false, settings))
          .anyMatch(found -> found.contains("dbo.t.seen is datetime2(7)"))
          .anyMatch(found -> found.contains("dbo.t.code changes only in case"));
    }
  }

  @Test
  void refusesAnExclusionThatMatchesNothing() {
    try (SourceDatabase source = SourceDatabase.create()) {
      source.createTracked("t", "id int PRIMARY KEY, pin int");
      source.execute("CREATE TABLE heap (id int)");
      Map<String, String> settings =
          Map.of(
              "tables.include", "dbo.t, dbo.typo",
              "tables.exclude", "dbo.heap, old.*",
              "columns.exclude", "dbo.t.pin, *.*.pni");

      assertThat(findings(source, false, settings))
          .contains("'dbo.typo' in tables.include selects no table.");
      assertThat(findings(source, true, settings))
          .satisfiesExactly(
              found -> assertThat(found).startsWith("'old.*' in tables.exclude"),
              found -> assertThat(found).startsWith("'*.*.pni' in columns.exclude"));
    }
  }

  @Test
  void refusesAWrongPasswordAndABadInterval() {
    try (SourceDatabase source = SourceDatabase.create()) {
      assertThat(findings(source, true, Map.of("connection.password", "not-this-one")))
          .singleElement()
          .asString()
          .contains("Login failed")
          .doesNotContain("not-this-one");
      assertThat(
              findings(
                  source,
                  true,
                  Map.of("connection.url", "mssql+ct://127.0.0.1/d?poll_interval=soon")))
          .singleElement()
          .asString()
          .contains("poll_interval is 'soon'");
    }
  }

  static List<String> findings(SourceDatabase source, boolean errors, Map<String, String> more) {
    Map<String, String> config = source.connectorConfig();
    config.put("topic.prefix", "checked");
    config.putAll(more);
    return new ChangeTrackingSourceConnector()
        .check(config).all().stream()
            .filter(finding -> finding.error() == errors)
            .map(Finding::message)
            .toList();
  }
}
