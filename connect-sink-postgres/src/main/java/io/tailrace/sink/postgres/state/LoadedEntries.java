package io.tailrace.sink.postgres.state;

import io.tailrace.postgres.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A log's rows in {@code tailrace.loaded_entries}: the keys of the entries that a loader has
 * committed before the log's session has. A log that is read again must skip those.
 */
public final class LoadedEntries {
  private final Connection connection;
  private final String log;

  /** The tables of the keys that an earlier session has left, and that have not come again. */
  private final Map<String, String> left = new HashMap<>();

  private final List<String> passed = new ArrayList<>();

  /** For the log's session, when no earlier loader can commit any more. */
  public LoadedEntries(Connection connection, String log) throws SQLException {
    this.connection = connection;
    this.log = log;
    Queries.list(
            connection,
            "SELECT key, table_id FROM tailrace.loaded_entries WHERE log = ?",
            row -> Map.entry(row.getString(1), row.getString(2)),
            log)
        .forEach(entry -> left.put(entry.getKey(), entry.getValue()));
  }

  /** On a loader's session, in the transaction of the rows. Each key has its table. */
  public static void store(Connection loader, String log, List<String> keys, List<String> tables)
      throws SQLException {
    Queries.execute(
        loader,
        "INSERT INTO tailrace.loaded_entries SELECT ?, * FROM unnest(?::text[], ?::text[])",
        log,
        keys,
        tables);
  }

  /** Whether an earlier session's loader has loaded the entry, which is then passed. */
  public boolean skip(String key) {
    return left.remove(key) != null && passed.add(key);
  }

  /** Whether a loader that has failed, and is gone, had committed the entry. */
  public boolean isStored(String key) throws SQLException {
    return Queries.holds(
        connection, "SELECT true FROM tailrace.loaded_entries WHERE log = ? AND key = ?", log, key);
  }

  /** After the next commit, these entries will not come again. */
  public void pass(List<String> keys) {
    passed.addAll(keys);
  }

  /** No more rows of the table's snapshot will come. */
  public void forget(String table) {
    left.entrySet().removeIf(entry -> entry.getValue().equals(table) && passed.add(entry.getKey()));
  }

  public void save() throws SQLException {
    if (!passed.isEmpty()) {
      Queries.execute(
          connection,
          "DELETE FROM tailrace.loaded_entries WHERE log = ? AND key = ANY (?)",
          log,
          passed);
      passed.clear();
    }
  }
}
