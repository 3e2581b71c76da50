package io.tailrace.sink.postgres.schema.ownership;

import static io.tailrace.sink.postgres.schema.model.Probes.oid;

import io.tailrace.postgres.SqlStates;
import io.tailrace.sink.postgres.schema.catalog.TargetCatalog;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * Finds the user's rows in a table that a topic is about to fill, and in the tables below it.
 *
 * @param exempt the SQL condition that the table {@code c} of {@code pg_class} needs no check
 */
record ExistingRowCheck(TargetCatalog catalog, String exempt) {
  private static final String OTHERS =
      """
      WITH RECURSIVE tree (relation) AS (
        SELECT %1$s UNION SELECT inhrelid::regclass FROM pg_inherits JOIN tree ON inhparent = relation)
      SELECT relation, CASE WHEN has_table_privilege(c.oid, 'SELECT') THEN format('ONLY %%s', relation)
          ELSE format('%%s WHERE tableoid = %%s', %1$s, c.oid) END,
        relispartition AND relation <> %1$s
      FROM tree JOIN pg_class c ON c.oid = relation WHERE relkind IN ('r', 'f') AND NOT %2$s""";

  /**
   * A table that is not the topic's.
   *
   * @param rows what follows FROM in a query of its rows alone
   * @param partition it is a partition below the table that was asked about
   */
  record Other(String name, String rows, boolean partition) {}

  /** Stops the task if there are such rows. */
  void requireNone(Place root, String remedy) throws SQLException {
    Optional<Other> filled = withRows(root);
    if (filled.isPresent()) {
      throw SchemaException.stop(
          "table " + root.label(),
          "the target's table %s has rows that this topic did not put there, and is left as it is. %s; then restart the task."
              .formatted(filled.get().name(), remedy));
    }
  }

  Optional<Other> withRows(Place root) throws SQLException {
    for (Other other : others(root)) {
      try {
        if (catalog.any("SELECT FROM " + other.rows() + " LIMIT 1")) {
          return Optional.of(other);
        }
      } catch (SQLException e) {
        // Sessions have row_security off, so a policy is an error and hides nothing.
        throw !SqlStates.is(e, "42501")
            ? e
            : SchemaException.stop(
                "table " + root.label(),
                ("the sink's role cannot see whether the target's table %s has rows: %s. Rename it,"
                        + " or grant the role SELECT on it and BYPASSRLS; then restart the task.")
                    .formatted(other.name(), SqlStates.message(e)));
      }
    }
    return Optional.empty();
  }

  /** The tables from a root down that can hold rows and are not exempt. */
  List<Other> others(Place root) throws SQLException {
    return catalog.rows(OTHERS.formatted(oid(root), exempt)).stream()
        .map(row -> new Other(row.get(0), row.get(1), row.get(2).equals("t")))
        .toList();
  }
}
