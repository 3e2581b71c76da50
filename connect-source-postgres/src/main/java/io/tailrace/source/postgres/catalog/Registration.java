package io.tailrace.source.postgres.catalog;

import io.tailrace.core.config.NamePattern;
import io.tailrace.core.model.Json;
import io.tailrace.postgres.SqlStates;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** A connector's row beside the event triggers: what they publish for it, and its ledger. */
final class Registration {
  private static final String REGISTER =
      """
      INSERT INTO tailrace.source_connectors (slot, role, publication, managed, keyless, included, excluded, settings)
      VALUES (?, quote_ident(current_user)::regrole, ?, ?, ?, ?::jsonb, ?::jsonb, ?::jsonb)
      ON CONFLICT (slot) DO UPDATE SET (role, publication, managed, keyless, included, excluded, settings) =
        (excluded.role, excluded.publication, excluded.managed, excluded.keyless, excluded.included, excluded.excluded,
         excluded.settings)
      RETURNING slot
      """;

  private Registration() {}

  /** Returns the server's reason, if the role may not register. */
  static Optional<String> register(Connection connection, CatalogSettings settings)
      throws SQLException {
    try {
      onOwnRows(
          connection,
          REGISTER,
          settings.slot(),
          settings.publication(),
          settings.managed(),
          settings.keyless().name(),
          expressions(settings.selection().included()),
          expressions(settings.selection().excluded()),
          Json.write(Registered.settingsOf(settings)));
    } catch (SQLException e) {
      if (SqlStates.is(e, "42501")) {
        return Optional.of(
            "the role lacks REPLICATION, or another role has registered the slot "
                + settings.slot()
                + " in tailrace.source_connectors");
      }
      throw e;
    }
    Sql.execute(connection, "SELECT tailrace.source_subscribe()");
    return Optional.empty();
  }

  static List<Registered> all(Connection connection) throws SQLException {
    String query =
        "SELECT json_build_object('slot', slot, 'epoch', epoch, 'settings', settings) FROM tailrace.source_connectors";
    return onOwnRows(connection, query).stream()
        .map(row -> Json.read(row, Registered.class))
        .toList();
  }

  static Optional<Ledger> ledger(Connection connection, String slot) throws SQLException {
    return onOwnRows(
            connection,
            """
            SELECT json_build_object('epoch', epoch, 'acknowledged', acknowledged, 'offset', stored_offset)
            FROM tailrace.source_connectors WHERE slot = ? AND epoch IS NOT NULL
            """,
            slot)
        .stream()
        .findAny()
        .map(row -> Json.read(row, Ledger.class));
  }

  /** An offset only ever moves the ledger forward, since an abandoned task may bring an old one. */
  static void record(Connection connection, String slot, Ledger ledger) throws SQLException {
    onOwnRows(
        connection,
        """
        UPDATE tailrace.source_connectors kept
        SET epoch = given.epoch, acknowledged = given.acknowledged, stored_offset = ?::json
        FROM (VALUES (?, ?::pg_lsn)) given (epoch, acknowledged)
        WHERE slot = ? AND (? OR kept.epoch IS NULL OR kept.epoch = given.epoch AND kept.acknowledged < given.acknowledged)
        RETURNING slot
        """,
        Json.write(ledger.offset()),
        ledger.epoch(),
        ledger.acknowledged().toString(),
        slot,
        ledger.offset().isEmpty());
  }

  static void delete(Connection connection, String slot) throws SQLException {
    onOwnRows(
        connection, "DELETE FROM tailrace.source_connectors WHERE slot = ? RETURNING slot", slot);
  }

  /**
   * Pinned sessions treat a policy as an error, and this table has one. The connection stays in
   * autocommit: another thread's statement would otherwise begin a transaction that nobody ends.
   */
  private static List<String> onOwnRows(Connection connection, String sql, Object... parameters)
      throws SQLException {
    Sql.execute(connection, "SET row_security = on");
    try {
      return Sql.column(connection, sql, parameters);
    } finally {
      if (!connection.isClosed()) {
        Sql.execute(connection, "SET row_security = off");
      }
    }
  }

  private static String expressions(List<NamePattern> patterns) {
    return Json.write(
        patterns.stream()
            .map(pattern -> pattern.parts().stream().map(Pattern::pattern).toList())
            .toList());
  }
}
