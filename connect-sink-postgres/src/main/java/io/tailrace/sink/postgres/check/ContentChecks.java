package io.tailrace.sink.postgres.check;

import io.tailrace.core.config.ConfigKeys;
import io.tailrace.core.config.Findings;
import io.tailrace.postgres.Queries;
import io.tailrace.sink.postgres.config.DdlMode;
import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.schema.TargetSchema;
import io.tailrace.sink.postgres.state.ProgressStore;
import io.tailrace.sink.postgres.state.StateSchema;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Checks what the target database has and lacks. */
record ContentChecks(Connection connection, SinkConfig config, Findings findings) {
  private static final List<String> COMMON_EXTENSIONS =
      List.of("btree_gist", "citext", "hstore", "ltree", "pg_trgm");

  void run() throws SQLException {
    checkEncoding();
    if (config.ddlMode() != DdlMode.NONE) {
      checkExtensions();
    }
    boolean installed = StateSchema.isInstalled(connection);
    if (installed && !config.softDeletes()) {
      checkTombstones();
    }
    checkTablesInTheWay(installed);
  }

  private void checkEncoding() throws SQLException {
    String encoding = Queries.text(connection, "SHOW server_encoding");
    if (!encoding.equals("UTF8")) {
      findings.warning(
          ConfigKeys.URL,
          "The target's encoding is %s, which may refuse some characters. Prefer a UTF8 database."
              .formatted(encoding));
    }
  }

  private void checkExtensions() throws SQLException {
    List<String> missing = new ArrayList<>(COMMON_EXTENSIONS);
    missing.removeAll(Queries.texts(connection, "SELECT name FROM pg_available_extensions"));
    if (!missing.isEmpty()) {
      findings.warning(
          ConfigKeys.URL,
          "The server lacks the extensions %s. If the source uses one, install PostgreSQL's contrib package."
              .formatted(String.join(", ", missing)));
    }
  }

  private void checkTombstones() throws SQLException {
    for (String log : ProgressStore.logs(connection)) {
      if (config.subscribesTo(log) && TargetSchema.keepsTombstones(connection, log)) {
        findings.error(
            SinkConfig.DELETE_MODE,
            "The tables of topic %s hold tombstones, which would show as rows. Set %s=soft, or mirror into another database."
                .formatted(log, SinkConfig.DELETE_MODE));
      }
    }
  }

  private void checkTablesInTheWay(boolean installed) throws SQLException {
    String ours = "SELECT schema_name, name FROM tailrace.objects WHERE kind = 'table'";
    // A check does not migrate the schema.
    if (installed
        && Queries.holds(connection, "SELECT to_regclass('tailrace.event_tables') IS NOT NULL")) {
      ours += " UNION SELECT schema_name, name FROM tailrace.event_tables";
    }
    String notOurs = " AND (nspname, relname) NOT IN (" + ours + ')';
    UserTables.where(connection, "pg_relation_size(c.oid) > 0" + (installed ? notOurs : ""))
        .ifPresent(
            tables ->
                findings.warning(
                    ConfigKeys.URL,
                    "The target already has rows in %s. A source table of the same name %s; schema.mapping keeps them apart."
                        .formatted(
                            tables,
                            config.replacesExistingRows()
                                ? "replaces them"
                                : "stops the task, unless %s=replace or the source's snapshot.mode keeps them"
                                    .formatted(SinkConfig.ON_EXISTING_ROWS))));
  }
}
