package io.tailrace.source.postgres.setup;

import io.tailrace.core.config.ConfigKeys;
import io.tailrace.core.config.Findings;
import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.Sessions;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.postgres.config.PostgresSettings;
import io.tailrace.source.postgres.ddl.SchemaTracker;
import io.tailrace.source.postgres.slot.ReplicationSlot;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Optional;

/** Whether a server and a role can serve a source. Nothing here changes anything. */
public final class PostgresServerChecks {
  /** The stream's, and for a moment that of each snapshot. */
  private static final int SLOTS_NEEDED = 2;

  private static final String FACTS =
      """
      SELECT current_setting('wal_level') AS wal_level,
             pg_is_in_recovery() AS standby,
             current_setting('max_replication_slots')::int AS slots,
             (SELECT count(*) FROM pg_replication_slots WHERE slot_name <> ? AND NOT temporary)
               AS slots_used,
             current_setting('max_wal_senders')::int AS senders,
             (SELECT count(*) FROM pg_stat_replication WHERE pid NOT IN (
                SELECT active_pid FROM pg_replication_slots
                 WHERE (slot_name = ? OR temporary) AND active)) AS senders_used
      """;

  private PostgresServerChecks() {}

  public static void run(PostgresSettings settings, Findings findings) {
    ConnectionUrl url = settings.url();
    try (Connection connection = Sessions.open(url, "tailrace check")) {
      try (Statement statement = connection.createStatement()) {
        statement.execute("SET statement_timeout = '20s'");
      }
      Optional<String> unfit = unfit(url, connection);
      if (unfit.isPresent()) {
        findings.error(ConfigKeys.URL, unfit.get());
        return;
      }
      if (checkServer(settings, connection, findings)) {
        checkReplicationLogin(url, findings);
      }
      new ReplicationSlot(settings.catalog().slot(), connection)
          .conflict()
          .ifPresent(conflict -> findings.error(PostgresSettings.SLOT_NAME, conflict));
      SchemaTracker.check(settings.catalog(), connection, findings);
    } catch (SQLException e) {
      String key =
          SqlStates.is(e, "28P01")
              ? ConfigKeys.PASSWORD
              : SqlStates.is(e, "28") ? ConfigKeys.USER : ConfigKeys.URL;
      findings.error(
          key,
          "The source "
              + url
              + " could not be checked as "
              + url.user()
              + ": "
              + SqlStates.message(e)
              + ". Check "
              + key
              + ", and that the server lets the worker in.");
    }
  }

  /** Why nothing else about this server is worth checking. */
  public static Optional<String> unfit(ConnectionUrl url, Connection connection)
      throws SQLException {
    int version = connection.getMetaData().getDatabaseMajorVersion();
    return version >= Sessions.OLDEST_VERSION
        ? Optional.empty()
        : Optional.of(
            "The source "
                + url
                + " is PostgreSQL "
                + version
                + ". Upgrade it to "
                + Sessions.OLDEST_VERSION
                + " or newer.");
  }

  /** Returns whether a replication connection can be tried. */
  private static boolean checkServer(
      PostgresSettings settings, Connection connection, Findings findings) throws SQLException {
    String source = "The source " + settings.url();
    try (PreparedStatement query = connection.prepareStatement(FACTS)) {
      query.setString(1, settings.catalog().slot());
      query.setString(2, settings.catalog().slot());
      ResultSet facts = query.executeQuery();
      facts.next();
      if (facts.getBoolean("standby")) {
        findings.error(ConfigKeys.URL, source + " is a standby. Give the URL of its primary.");
      }
      if (!facts.getString("wal_level").equals("logical")) {
        findings.error(
            ConfigKeys.URL,
            source
                + " has wal_level = "
                + facts.getString("wal_level")
                + ". "
                + raise("wal_level", "logical"));
      }
      int slots = facts.getInt("slots_used") + SLOTS_NEEDED;
      if (slots > facts.getInt("slots")) {
        findings.error(
            ConfigKeys.URL,
            source + " lacks two free replication slots. " + raise("max_replication_slots", slots));
      }
      int senders = facts.getInt("senders_used") + SLOTS_NEEDED;
      if (senders > facts.getInt("senders")) {
        findings.error(
            ConfigKeys.URL,
            source + " lacks two free WAL senders. " + raise("max_wal_senders", senders));
        return false;
      }
      return true;
    }
  }

  /** By trying, since hosted services grant this right through roles of their own. */
  private static void checkReplicationLogin(ConnectionUrl url, Findings findings) {
    try {
      Sessions.open(url, "tailrace check", Sessions.REPLICATION).close();
    } catch (SQLException e) {
      findings.error(
          ConfigKeys.USER,
          "The role "
              + url.user()
              + " cannot open a replication connection: "
              + SqlStates.message(e)
              + ". Run: ALTER ROLE "
              + Quote.name(url.user())
              + " REPLICATION;");
    }
  }

  private static String raise(String setting, Object value) {
    return "Run: ALTER SYSTEM SET " + setting + " = " + value + "; then restart the server.";
  }
}
