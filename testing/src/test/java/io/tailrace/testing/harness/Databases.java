package io.tailrace.testing.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.cli.verify.Verification;
import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Sessions;
import io.tailrace.postgres.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/** Compares two test databases with {@code tailrace verify}, and again without its code. */
public final class Databases {
  /**
   * What {@code verify} lets pass, since users may make tables themselves: the order of columns and
   * the schemas of their types. A child's order depends on its history, so it need not be kept.
   */
  private static final String DEFINITIONS =
      """
      SELECT c.oid::regclass || ' (' || string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', '
               ORDER BY CASE WHEN inhrelid IS NULL THEN attnum END, attname) || ')'
        FROM pg_class c
        JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
        LEFT JOIN pg_inherits ON inhrelid = c.oid AND inhseqno = 1
       WHERE relkind IN ('r', 'p') AND relpersistence = 'p'
         AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema', 'tailrace')
       GROUP BY c.oid
      """;

  private Databases() {}

  /** A text for each table that differs; also when a table vanishes while it is read. */
  public static List<String> differences(TestDatabase source, TestDatabase target) {
    try (Connection from = pinned(source);
        Connection to = pinned(target)) {
      List<String> differences = Verification.differencesAtRest(from, to);
      if (!differences.isEmpty()) {
        return differences;
      }
      Set<String> found = Set.copyOf(Queries.texts(to, DEFINITIONS));
      differences =
          Queries.texts(from, DEFINITIONS).stream()
              .filter(definition -> !found.contains(definition))
              .map(definition -> "the target's columns are not those of " + definition)
              .toList();
      return differences.isEmpty() ? RowDumps.differences(from, to) : differences;
    } catch (SQLException e) {
      return List.of("could not compare: " + e.getMessage());
    }
  }

  /** Fails with some of the rows that differ. */
  public static void assertEqual(TestDatabase source, TestDatabase target) {
    assertThat(differences(source, target)).as("differences of the target").isEmpty();
  }

  /** A session in which every value has one text form. */
  public static Connection pinned(TestDatabase database) throws SQLException {
    return Sessions.open(ConnectionUrl.parse(database.uri()), "comparison");
  }
}
