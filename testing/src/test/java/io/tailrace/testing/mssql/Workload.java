package io.tailrace.testing.mssql;

import static java.util.stream.Collectors.joining;

import io.tailrace.testing.mssql.standin.Interference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

/**
 * Seeded writes and migrations on a few tables, and seeded faults for the connector that reads
 * them.
 */
final class Workload {
  private static final List<String> TABLES = List.of("a", "b", "c");
  private static final List<Integer> TRANSIENT_ERRORS = List.of(1205, 1222, 3961, 40501, 40613);
  private static final int KEYS = 1500;

  private final SourceDatabase source;
  private final Random random;
  private final Map<String, List<String>> addedColumns = new HashMap<>();
  private int names;

  Workload(SourceDatabase source, long seed) {
    this.source = source;
    random = new Random(seed);
    TABLES.forEach(this::create);
  }

  private void create(String table) {
    source.execute(
        "CREATE TABLE " + table + " (id int, code varchar(9), v int, PRIMARY KEY (id, code))");
    source.execute(fill(table));
    source.track(table);
    addedColumns.put(table, new ArrayList<>());
  }

  private static String fill(String table) {
    return "INSERT INTO %s (id, code, v) SELECT value, 'k', 0 FROM GENERATE_SERIES(1, %s)"
        .formatted(table, KEYS);
  }

  /** One transaction, now and then a migration. */
  void step() {
    if (random.nextInt(25) == 0) {
      migrate(pick(TABLES));
    }
    source.execute(
        Stream.generate(() -> write(pick(TABLES)))
            .limit(1 + random.nextInt(5))
            .collect(joining("; ", "BEGIN TRANSACTION; ", "; COMMIT")));
  }

  private String write(String table) {
    // Half of the writes meet on a few keys.
    int id = 1 + random.nextInt(random.nextBoolean() ? 10 : KEYS);
    int other = id + 1 + random.nextInt(3);
    String code = pick(List.of("k", "K", "k ", "K  "));
    String delete = "DELETE FROM " + table + " WHERE id = ";
    return switch (random.nextInt(5)) {
      case 0 -> delete + id;
      case 1 ->
          "%s%s; INSERT INTO %s (id, code, v) VALUES (%2$s, '%s', 1)"
              .formatted(delete, id, table, code);
      case 2 -> "%s%s; UPDATE %s SET id = %2$s WHERE id = %s".formatted(delete, other, table, id);
      case 3 -> "UPDATE %s SET code = '%s' WHERE id = %s".formatted(table, code, id);
      default -> "UPDATE %s SET v = v + 1 WHERE id >= %s AND id < %s".formatted(table, id, id + 20);
    };
  }

  private void migrate(String table) {
    List<String> columns = addedColumns.get(table);
    String alter = "ALTER TABLE " + table;
    String name = "c" + names++;
    switch (random.nextInt(columns.isEmpty() ? 4 : 7)) {
      case 0 -> source.execute("TRUNCATE TABLE " + table, fill(table));
      case 1 -> {
        source.execute("DROP TABLE " + table);
        create(table);
      }
      case 2, 3 -> {
        source.execute(
            alter + " ADD " + name + " int",
            "UPDATE %s SET %s = id WHERE id < 50".formatted(table, name));
        columns.add(name);
      }
      case 4 ->
          source.execute(alter + " DROP COLUMN " + columns.remove(random.nextInt(columns.size())));
      case 5 ->
          source.execute(
              alter
                  + " ALTER COLUMN "
                  + pick(columns)
                  + " "
                  + pick(List.of("int", "bigint", "char(9)")));
      default -> {
        String old = columns.set(random.nextInt(columns.size()), name);
        source.execute("EXEC sp_rename 'dbo.%s.%s', '%s', 'COLUMN'".formatted(table, old, name));
      }
    }
  }

  /** Errors, lost connections and cleanups, before statements and in the middle of their rows. */
  Interference faults(long seed) {
    Random dice = new Random(seed);
    return (sql, rows) -> {
      if (rows > 1) {
        return;
      }
      int roll = dice.nextInt(300);
      if (roll == 0) {
        throw Interference.error(TRANSIENT_ERRORS.get(dice.nextInt(TRANSIENT_ERRORS.size())));
      } else if (roll == 1) {
        throw Interference.disconnect();
      } else if (roll < 5) {
        source.cleanUp(TABLES.get(dice.nextInt(TABLES.size())));
      }
    };
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
