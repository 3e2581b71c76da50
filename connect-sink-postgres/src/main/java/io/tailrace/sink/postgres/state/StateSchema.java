package io.tailrace.sink.postgres.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.postgres.Queries;
import io.tailrace.sink.postgres.schema.TargetSchema;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;

/** Creates the schema {@code tailrace} on a target, and refuses one from a later release. */
public final class StateSchema {
  /** The schema also holds the tables in which copies are loaded. */
  public static final String NAME = "tailrace";

  private static final int VERSION = 1;

  /** "tailrace" in ASCII. It makes tasks that start together take turns. */
  private static final long INSTALL_LOCK = 0x7461696c72616365L;

  private StateSchema() {}

  /** Installs what is missing, and commits. */
  public static void install(Connection connection) throws SQLException {
    // Nobody could end the session of a worker that freezes here: it has claimed no log yet.
    Queries.execute(connection, "SET LOCAL idle_in_transaction_session_timeout = '20s'");
    Queries.execute(connection, "SELECT pg_advisory_xact_lock(?)", INSTALL_LOCK);
    if (!isInstalled(connection)) {
      // IF NOT EXISTS would need the right to create schemas even where this one was prepared.
      if (!Queries.holds(connection, "SELECT true FROM pg_namespace WHERE nspname = 'tailrace'")) {
        Queries.execute(connection, "CREATE SCHEMA tailrace");
      }
      Queries.execute(connection, script());
      TargetSchema.install(connection);
    }
    connection.commit();
  }

  /** Whether the target has the sink's tables; throws if this release cannot read them. */
  public static boolean isInstalled(Connection connection) throws SQLException {
    if (!Queries.holds(
        connection,
        "SELECT true FROM pg_tables WHERE schemaname = 'tailrace' AND tablename = 'sink_version'")) {
      return false;
    }
    List<String> stored = Queries.texts(connection, "SELECT version FROM tailrace.sink_version");
    if (!stored.equals(List.of(Integer.toString(VERSION)))) {
      throw new SQLException(
          "The target's schema tailrace has version %s, and this release knows version %d. Upgrade the sink."
              .formatted(String.join(", ", stored), VERSION));
    }
    return true;
  }

  private static String script() {
    try (InputStream script = StateSchema.class.getResourceAsStream("version-1.sql")) {
      return new String(Objects.requireNonNull(script).readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
