package io.tailrace.sink.postgres.write;

import io.tailrace.sink.postgres.table.TableFacts;
import io.tailrace.sink.postgres.table.Tombstones;
import java.sql.SQLException;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Empties tables together. */
final class Truncation {
  private Truncation() {}

  static void apply(
      StatementPipeline pipeline,
      List<TableFacts> tables,
      List<String> searchPath,
      boolean soft,
      @Nullable String position)
      throws SQLException {
    if (tables.isEmpty()) {
      return;
    }
    String names = tables.stream().map(TableFacts::only).collect(Collectors.joining(", "));
    if (!soft && attempt(pipeline, searchPath, "TRUNCATE " + names) == null) {
      return;
    }
    // TRUNCATE needs a right of its own, and is refused under a foreign key from any other table.
    // All tables go in one statement, since keys between them are checked at its end.
    StringJoiner statement = new StringJoiner(", ", "WITH ", " SELECT 0");
    for (int i = 0; i < tables.size(); i++) {
      statement.add("t" + i + " AS (" + remove(tables.get(i), soft, position) + ")");
    }
    SQLException failure = attempt(pipeline, searchPath, statement.toString());
    if (failure != null) {
      throw new TruncateException(tables.stream().map(TableFacts::name).toList(), failure);
    }
  }

  /** Even with no rows to compute, the server inlines the functions of the tables' indexes. */
  private static @Nullable SQLException attempt(
      StatementPipeline pipeline, List<String> searchPath, String statement) throws SQLException {
    return pipeline.attempt(
        () -> {
          pipeline.search(searchPath);
          pipeline.add(statement);
        });
  }

  private static String remove(TableFacts table, boolean soft, @Nullable String position) {
    if (!soft) {
      return "DELETE FROM " + table.only();
    }
    return "UPDATE %s SET %s WHERE NOT %s"
        .formatted(table.only(), Tombstones.mark(position), Tombstones.DELETED);
  }
}
