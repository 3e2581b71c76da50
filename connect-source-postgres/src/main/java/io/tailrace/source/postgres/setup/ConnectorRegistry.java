package io.tailrace.source.postgres.setup;

import io.tailrace.core.model.Json;
import io.tailrace.core.selection.NamePattern;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.postgres.config.CatalogSettings;
import io.tailrace.source.postgres.encoding.ServerEncoding;
import io.tailrace.source.postgres.slot.SlotCheckpoint;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * A connector's row in tailrace.source_connectors: what the triggers publish for it, and its
 * checkpoint. That is a view (see install-register.sql), or until an upgrade the table of version
 * 1.
 */
public final class ConnectorRegistry {
  private static final int ATTEMPTS = 5;

  /** Keys of the settings that {@link #amend} has added stay. */
  private static final String REGISTER =
      """
      WITH given AS (
        SELECT ?::text AS slot, quote_ident(current_user)::regrole AS role, ?::text AS publication,
          ?::boolean AS managed, ?::text AS keyless, ?::jsonb AS included, ?::jsonb AS excluded, ?::jsonb AS settings),
      updated AS (
        UPDATE tailrace.source_connectors kept SET (role, publication, managed, keyless, included, excluded, settings) =
          (g.role, g.publication, g.managed, g.keyless, g.included, g.excluded, kept.settings || g.settings)
        FROM given g WHERE kept.slot = g.slot RETURNING 1)
      INSERT INTO tailrace.source_connectors (slot, role, publication, managed, keyless, included, excluded, settings)
      SELECT * FROM given WHERE NOT EXISTS (TABLE updated) RETURNING slot
      """;

  private static final String CHECKPOINT =
      """
      SELECT json_build_object('epoch', epoch, 'acknowledged', acknowledged, 'offset', stored_offset)
      FROM tailrace.source_connectors
      WHERE slot = ? AND epoch IS NOT NULL AND pg_has_role(role, 'USAGE') IS NOT FALSE
      """;

  private ConnectorRegistry() {}

  /** Returns the reason, if the role may not register. */
  static Optional<String> register(Connection connection, CatalogSettings settings)
      throws SQLException {
    ServerEncoding encoding = ServerEncoding.of(connection);
    try {
      run(
          connection,
          REGISTER,
          settings.slot(),
          settings.publication(),
          settings.managed(),
          settings.keyless().name(),
          expressions(settings.selection().included(), encoding),
          expressions(settings.selection().excluded(), encoding),
          Json.write(RegisteredConnector.settingsOf(settings)));
      return Optional.empty();
    } catch (SQLException e) {
      if (SqlStates.is(e, "42501", "23505")) {
        return Optional.of(
            "the role lacks REPLICATION, or another role has registered the slot "
                + settings.slot()
                + " in tailrace.source_connectors");
      }
      throw e;
    }
  }

  /** Sets one key of a registered connector's settings. The application never waits for it. */
  static void amend(Connection connection, String slot, String key, String text)
      throws SQLException {
    run(
        connection,
        """
        UPDATE tailrace.source_connectors SET settings = settings || jsonb_build_object(?::text, ?::text)
        WHERE slot = ? RETURNING slot
        """,
        key,
        text,
        slot);
  }

  /** Empty before the first {@link #record}, and without the event triggers. */
  public static Optional<SlotCheckpoint> checkpoint(Connection connection, String slot)
      throws SQLException {
    return select(connection, SlotCheckpoint.class, CHECKPOINT, slot).stream().findAny();
  }

  /** Reads one JSON object a row. Without the event triggers there are none. */
  static <T> List<T> select(
      Connection connection, Class<T> type, String query, Object... parameters)
      throws SQLException {
    return TriggerInstaller.status(connection).installed()
        ? run(connection, query, parameters).stream().map(row -> Json.read(row, type)).toList()
        : List.of();
  }

  /** An offset only moves the checkpoint forward, since an abandoned task may bring an old one. */
  public static void record(Connection connection, String slot, SlotCheckpoint checkpoint)
      throws SQLException {
    run(
        connection,
        """
        UPDATE tailrace.source_connectors kept
        SET epoch = given.epoch, acknowledged = given.acknowledged, stored_offset = ?::json
        FROM (VALUES (?, ?::pg_lsn)) given (epoch, acknowledged)
        WHERE slot = ? AND (? OR kept.epoch IS NULL OR kept.epoch = given.epoch AND kept.acknowledged < given.acknowledged)
        RETURNING slot
        """,
        Json.write(checkpoint.offset()),
        checkpoint.epoch(),
        checkpoint.acknowledged().toString(),
        slot,
        checkpoint.offset().isEmpty());
  }

  static void delete(Connection connection, String slot) throws SQLException {
    run(connection, "DELETE FROM tailrace.source_connectors WHERE slot = ? RETURNING slot", slot);
  }

  /**
   * Pinned sessions treat a policy as an error, and the table of version 1 has one. The connection
   * stays in autocommit: another thread's statement would otherwise begin a transaction that nobody
   * ends. A write that another session's has overtaken is tried again.
   */
  private static List<String> run(Connection connection, String sql, Object... parameters)
      throws SQLException {
    Queries.executeVerbatim(connection, "SET row_security = on");
    try {
      for (int attempt = 1; ; attempt++) {
        try {
          return Queries.texts(connection, sql, parameters);
        } catch (SQLException e) {
          if (attempt == ATTEMPTS || !SqlStates.is(e, "40001")) {
            throw e;
          }
        }
      }
    } finally {
      if (!connection.isClosed()) {
        Queries.executeVerbatim(connection, "SET row_security = off");
      }
    }
  }

  private static String expressions(List<NamePattern> patterns, ServerEncoding encoding) {
    return Json.write(patterns.stream().map(it -> it.expressions(encoding::has)).toList());
  }
}
