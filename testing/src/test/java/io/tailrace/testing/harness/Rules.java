package io.tailrace.testing.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Compares the keys, constraints and indexes of two databases, as the servers spell them. What the
 * sink says that it has left out is no excuse.
 */
public final class Rules {
  /** Each with its name, and whether only {@code ddl.mode=all} carries it. */
  private static final String QUERY =
      Catalogs.SCOPE
          + """
          SELECT i.relname, concat_ws(' ',
              -- Options stand in the order in which they were last set.
              regexp_replace(concat_ws(' ', pg_get_indexdef(i.oid), pg_get_constraintdef(k.oid)), ' WITH [(][a-z0-9_]+=[^)]*[)]', '', 'g'),
              ARRAY(SELECT unnest(i.reloptions) ORDER BY 1),
              (SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = i.oid)),
            relation.relkind = 'm'
          FROM relation JOIN pg_index ON indrelid = relation.oid AND indisvalid JOIN pg_class i ON i.oid = indexrelid
            LEFT JOIN pg_constraint k ON conindid = i.oid AND contype IN ('p', 'u', 'x')
          UNION ALL
          SELECT attname, concat_ws(' ', name, attname, 'NOT NULL'), false
          FROM relation JOIN pg_attribute ON attrelid = relation.oid AND attnum > 0 AND attnotnull AND NOT attisdropped
          WHERE relkind IN ('r', 'p')
          UNION ALL
          SELECT conname, concat_ws(' ', relation.name, type.name, CASE WHEN conparentid = 0 THEN conname END,
              -- A child validates what it inherits or not, by when it came to inherit it.
              replace(pg_get_constraintdef(k.oid), CASE WHEN coninhcount = 0 THEN '' ELSE ' NOT VALID' END, '')),
            true
          FROM pg_constraint k LEFT JOIN relation ON relation.oid = conrelid LEFT JOIN type ON type.oid = contypid
          WHERE contype IN ('c', 'f') AND (relkind IN ('r', 'p') OR type.oid IS NOT NULL)
          """;

  private record Rule(String name, String definition, boolean code) {
    @Override
    public String toString() {
      return definition;
    }
  }

  private Rules() {}

  /**
   * Fails unless the target has just those that the mode carries.
   *
   * @param differing the names of those that must be missing or different on the target, as far as
   *     the source has them; a {@code NOT NULL} goes by its column's
   */
  public static void assertEqual(
      TestDatabase source, TestDatabase target, String ddlMode, Set<String> differing) {
    List<Rule> expected =
        read(source).stream().filter(rule -> ddlMode.equals("all") || !rule.code()).toList();
    List<Rule> actual = read(target);
    List<Rule> missing = without(expected, actual);
    assertThat(
            Stream.of(missing, without(actual, expected))
                .map(rules -> rules.stream().filter(it -> !differing.contains(it.name())).toList()))
        .as("the keys, constraints and indexes that only the source has, and only the target")
        .containsOnly(List.of());
    assertThat(missing.stream().map(Rule::name))
        .as("those that are expected to differ")
        .containsAll(expected.stream().map(Rule::name).filter(differing::contains).toList());
  }

  private static List<Rule> without(List<Rule> rules, List<Rule> others) {
    Set<String> known = new HashSet<>();
    others.forEach(rule -> known.add(rule.definition()));
    return rules.stream().filter(rule -> !known.contains(rule.definition())).toList();
  }

  private static List<Rule> read(TestDatabase database) {
    try (Connection connection = Databases.pinned(database)) {
      return Queries.list(
          connection,
          QUERY,
          row -> new Rule(row.getString(1), row.getString(2), row.getBoolean(3)));
    } catch (SQLException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }
}
