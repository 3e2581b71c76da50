package io.tailrace.source.postgres.setup;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.config.Findings;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Sessions;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.source.postgres.Capture;
import io.tailrace.source.postgres.config.PostgresSettings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SelectionChecksTest {
  @AutoClose private final TestDatabase database = TestServer.shared().createDatabase();
  private final String role = Capture.replicator(database);

  @Test
  void aGoodConfigurationHasNoFindingAndNothingIsWritten() throws SQLException {
    database.execute("CREATE TABLE t (id serial PRIMARY KEY, note text)");
    assertThat(
            check(
                "connection.user=postgres", "tables.include=public.t", "columns.exclude=*.*.note"))
        .isEmpty();
  }

  @Test
  void eachMissingRightComesWithTheStatementThatGrantsIt() throws SQLException {
    String owner = role + "_owner";
    database.execute(
        "CREATE ROLE " + owner,
        "REVOKE CREATE ON DATABASE " + database.name() + " FROM " + role,
        "CREATE SCHEMA \"My Shop\"; CREATE TABLE \"My Shop\".t (id int PRIMARY KEY, n int)",
        "ALTER TABLE \"My Shop\".t OWNER TO "
            + owner
            + ", ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
        TriggerInstaller.script());
    List<Findings.Finding> findings = check();
    assertThat(findings)
        .allMatch(finding -> finding.error() && finding.key().equals("connection.user"));
    assertThat(findings)
        .extracting(Findings.Finding::message)
        .satisfiesExactly(
            message -> assertThat(message).contains("may not create a publication"),
            message -> assertThat(message).contains("does not own My Shop.t"),
            message -> assertThat(message).contains("may not read My Shop.t"),
            message -> assertThat(message).contains("Row security would hide rows of My Shop.t"));
    for (Findings.Finding finding : findings) {
      database.execute(finding.message().replaceFirst(".* Run ([^,.]*).*", "$1"));
    }
    assertThat(check()).isEmpty();
  }

  @Test
  void findingsStandUnderTheirKeys() throws SQLException {
    database.execute(
        "SET ROLE " + role,
        "CREATE TABLE keyed (id int PRIMARY KEY); CREATE TABLE keyless (n int)");
    assertThat(
            lines(
                "tables.include=public.key*, public.typo",
                "tables.exclude=old.*",
                "columns.exclude=*.keyed.id, *.*.nope"))
        .satisfiesExactly(
            line ->
                assertThat(line)
                    .startsWith("error columns.exclude")
                    .contains("key column of public.keyed"),
            line ->
                assertThat(line)
                    .startsWith("warning keyless.tables")
                    .contains("public.keyless will be given"),
            line -> assertThat(line).startsWith("error tables.exclude").contains("'old.*'"),
            line -> assertThat(line).startsWith("error columns.exclude").contains("'*.*.nope'"),
            line -> assertThat(line).startsWith("warning tables.include").contains("'public.typo'"),
            line ->
                assertThat(line)
                    .startsWith("warning connection.user")
                    .contains("tailrace sql install"));
    assertThat(lines("keyless.tables=fail").get(0))
        .startsWith("error keyless.tables")
        .contains("public.keyless");
    assertThat(lines("keyless.tables=skip").get(0))
        .startsWith("warning keyless.tables")
        .contains("Skipping public.keyless");
  }

  @Test
  void anAdministratorsPublicationMustExistAndBeWhole() throws SQLException {
    database.execute(
        TriggerInstaller.script(),
        "CREATE TABLE t (id int PRIMARY KEY); GRANT SELECT ON t TO " + role,
        "CREATE PUBLICATION partial FOR TABLE t WITH (publish = 'insert')",
        "CREATE PUBLICATION whole FOR TABLE t");
    assertThat(lines("publication.name=whole")).isEmpty();
    assertThat(lines("publication.name=absent").get(0))
        .startsWith("error publication.name")
        .contains("does not exist");
    assertThat(lines("slot.name=whole").get(0))
        .startsWith("error publication.name")
        .contains("belongs to another role");
    assertThat(lines("publication.name=partial"))
        .satisfiesExactly(
            line ->
                assertThat(line)
                    .startsWith("error publication.name")
                    .contains("leaves out changes"));
  }

  private List<String> lines(String... settings) throws SQLException {
    return check(settings).stream()
        .map(one -> (one.error() ? "error " : "warning ") + one.key() + ": " + one.message())
        .toList();
  }

  /** In a session that would refuse any change. */
  private List<Findings.Finding> check(String... settings) throws SQLException {
    PostgresSettings parsed =
        new Capture(database, "connection.user=" + role).set(settings).settings();
    Findings findings = new Findings();
    try (Connection connection = Sessions.open(parsed.url(), "test")) {
      Queries.execute(connection, "SET default_transaction_read_only = on");
      SelectionChecks.validate(parsed.catalog(), connection, findings);
    }
    return findings.all();
  }
}
