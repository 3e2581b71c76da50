package io.tailrace.testing.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.SqlStates;
import io.tailrace.postgres.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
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

  private static final String NOT_VALID = " NOT VALID";

  private record Rule(String name, String definition, boolean code) {
    Rule valid() {
      return new Rule(
          name, definition.substring(0, definition.length() - NOT_VALID.length()), code);
    }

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
    Set<String> wanted = new HashSet<>();
    expected.stream()
        .filter(it -> !differing.contains(it.name()))
        .forEach(it -> wanted.add(it.definition() + NOT_VALID));
    List<Rule> actual =
        read(target).stream()
            .map(it -> wanted.contains(it.definition()) && isBroken(target, it) ? it.valid() : it)
            .toList();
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

  /** A constraint that the rows break can be no more than NOT VALID, whatever the source says. */
  private static boolean isBroken(TestDatabase target, Rule rule) {
    String validation =
        """
        SELECT format('ALTER TABLE %s VALIDATE CONSTRAINT %I', conrelid::regclass, conname) FROM pg_constraint
        WHERE conname = ? AND starts_with(?, conrelid::regclass || ' ')""";
    try (Connection connection = Databases.pinned(target);
        Statement statement = connection.createStatement()) {
      // Closing rolls it back.
      connection.setAutoCommit(false);
      for (String sql : Queries.texts(connection, validation, rule.name(), rule.definition())) {
        statement.execute(sql);
      }
      return false;
    } catch (SQLException e) {
      return SqlStates.is(e, "23");
    }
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
