package io.tailrace.source.postgres.catalog;

import io.tailrace.postgres.SqlStates;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The event triggers in a source database, which all of its connectors share. */
public final class Installation {
  private static final Logger LOG = LoggerFactory.getLogger(Installation.class);

  /** As install.sql states it. Raise both with every change to what it installs. */
  static final int VERSION = 1;

  /** Reads only the catalog: until triggers exist, the schema's objects may be anyone's. */
  private static final String STATUS =
      """
      SELECT json_build_object(
        'version', coalesce(max(substring(obj_description(oid, 'pg_event_trigger') FROM '[0-9]+')::int), 0),
        'enabled', count(*) FILTER (WHERE evtenabled = 'A') = 3,
        'events', (SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
                   WHERE n.nspname = 'tailrace' AND c.relname = 'source_events'),
        'published', EXISTS (
          SELECT FROM pg_publication p, pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
          WHERE p.pubname = ? AND n.nspname = 'tailrace' AND c.relname = 'source_events'
            AND p.puballtables <> EXISTS (
              SELECT FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = c.oid)))
      FROM pg_event_trigger
      WHERE evtname IN ('tailrace_ddl_command_end', 'tailrace_sql_drop', 'tailrace_table_rewrite')
      """;

  private Installation() {}

  /**
   * What a publication has of the triggers.
   *
   * @param version 0 if they are not installed
   * @param events the oid of the table that they write
   */
  record Status(int version, boolean enabled, long events, boolean published) {
    boolean installed() {
      return version > 0 && events != 0;
    }

    /** Whether the publication's stream reports schema changes. */
    boolean reports() {
      return installed() && enabled && published;
    }
  }

  /** The SQL that installs or upgrades the triggers, for an administrator. */
  public static String script() {
    return Sql.script("install");
  }

  /** The SQL that removes them, for an administrator. */
  public static String removalScript() {
    return Sql.script("remove");
  }

  /**
   * Takes a connector off the register, and removes the triggers if no other is left on it. The
   * connector's slot and publication are the caller's to drop.
   *
   * @return whether the database is now without the triggers
   */
  public static boolean remove(Connection connection, String slot) throws SQLException {
    if (!status(connection, "").installed()) {
      return true;
    }
    Registration.delete(connection, slot);
    try {
      return Sql.transaction(
          connection,
          () -> {
            // A role that cannot see the other connectors is refused here.
            Sql.execute(connection, "SET LOCAL row_security = off");
            if (!Sql.column(connection, "SELECT slot FROM tailrace.source_connectors").isEmpty()) {
              return false;
            }
            Sql.execute(connection, removalScript());
            return true;
          });
    } catch (SQLException e) {
      if (SqlStates.is(e, "42501")) {
        return false;
      }
      throw e;
    }
  }

  static Status status(Connection connection, String publication) throws SQLException {
    return Sql.json(connection, Status.class, STATUS, publication).get(0);
  }

  /**
   * Installs, upgrades or enables the triggers where that is needed. It never downgrades them.
   *
   * @return the server's reason, if the role may not
   */
  static Optional<String> ensure(Connection connection, Status status) throws SQLException {
    if (status.version() > VERSION
        || (status.version() == VERSION && status.installed() && status.enabled())) {
      return Optional.empty();
    }
    try {
      Sql.transaction(
          connection,
          () -> {
            Sql.execute(connection, "SET LOCAL lock_timeout = '10s';\n" + script());
            return true;
          });
      LOG.info("Installed version {} of the event triggers in the schema tailrace", VERSION);
      return Optional.empty();
    } catch (SQLException e) {
      if (SqlStates.is(e, "42501")) {
        return Optional.of(SqlStates.message(e));
      }
      throw e;
    }
  }
}
