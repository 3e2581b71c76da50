package io.tailrace.testing.cockroach;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Seeded transfers between two tables of accounts, and writes and migrations on other tables. */
final class RandomWork {
  static final int ACCOUNTS = 20;
  private static final int KEYS = 30;

  private final SourceDatabase source;
  private final Random random;

  /** The columns of each table that migrates, but for its key. */
  private final Map<String, List<String>> tables = new LinkedHashMap<>();

  /** The name of every table that was created, in order. A name may come again. */
  private final List<String> created = new ArrayList<>();

  private int names;

  RandomWork(SourceDatabase source, long seed) throws SQLException {
    this.source = source;
    random = new Random(seed);
    for (String side : List.of("debit", "credit")) {
      source.execute("CREATE TABLE " + side + " (id INT PRIMARY KEY, balance INT)");
      for (int id = 0; id < ACCOUNTS; id++) {
        source.execute("INSERT INTO " + side + " VALUES (" + id + ", 0)");
      }
    }
    for (int i = 0; i < 3; i++) {
      create(newName());
    }
  }

  List<String> tables() {
    List<String> all = new ArrayList<>(List.of("debit", "credit"));
    all.addAll(tables.keySet());
    return all;
  }

  List<String> created() {
    return List.copyOf(created);
  }

  /** Leaves the sum of all balances at zero. */
  void write() throws SQLException {
    int amount = 1 + random.nextInt(100);
    String transfer = "UPDATE %s SET balance = balance + %d WHERE id = %d";
    String table = pick(List.copyOf(tables.keySet()));
    int key = random.nextInt(KEYS);
    source.execute(
        "BEGIN",
        transfer.formatted("debit", -amount, random.nextInt(ACCOUNTS)),
        random.nextInt(4) == 0
            ? "DELETE FROM %s WHERE id = %d".formatted(table, key)
            : "UPSERT INTO %s VALUES (%d%s)"
                .formatted(table, key, values(tables.get(table).size())),
        transfer.formatted("credit", amount, random.nextInt(ACCOUNTS)),
        random.nextInt(10) == 0 ? "ROLLBACK" : "COMMIT");
  }

  /** Changes columns. None of these stops a feed. */
  void alterColumns() throws SQLException {
    String table = pick(List.copyOf(tables.keySet()));
    List<String> columns = tables.get(table);
    String alter = "ALTER TABLE " + table + " ";
    String column = pick(columns);
    String name = newName();
    switch (columns.size() < 2 ? 0 : random.nextInt(4)) {
      case 0 -> {
        source.execute(alter + "ADD COLUMN " + name + pick(List.of(" INT", " INT DEFAULT 7")));
        columns.add(name);
      }
      case 1 -> {
        source.execute(alter + "DROP COLUMN " + column);
        columns.remove(column);
      }
      case 2 -> {
        source.execute(alter + "RENAME COLUMN " + column + " TO " + name);
        columns.set(columns.indexOf(column), name);
      }
      default -> {
        // One column takes another's name. None gets its own back, which could go unnoticed.
        source.execute(
            alter + "RENAME COLUMN " + columns.get(0) + " TO " + name,
            alter + "RENAME COLUMN " + columns.get(1) + " TO " + columns.get(0));
        columns.set(1, columns.set(0, name));
      }
    }
  }

  void alterTables() throws SQLException {
    String table = pick(List.copyOf(tables.keySet()));
    switch (random.nextInt(4)) {
      case 0 -> source.execute("TRUNCATE " + table);
      case 1 -> {
        source.execute("DROP TABLE " + table);
        tables.remove(table);
        create(random.nextBoolean() ? table : newName());
      }
      case 2 -> {
        String name = newName();
        source.execute("ALTER TABLE " + table + " RENAME TO " + name);
        tables.put(name, tables.remove(table));
      }
      default ->
          source.execute(
              "ALTER TABLE %s ALTER PRIMARY KEY USING COLUMNS (id) USING HASH".formatted(table));
    }
  }

  private void create(String table) throws SQLException {
    source.execute("CREATE TABLE " + table + " (id INT PRIMARY KEY, a INT, b INT)");
    tables.put(table, new ArrayList<>(List.of("a", "b")));
    created.add(table);
  }

  private String values(int count) {
    StringBuilder values = new StringBuilder();
    for (int i = 0; i < count; i++) {
      values.append(", ").append(random.nextInt(5) == 0 ? "NULL" : random.nextLong());
    }
    return values.toString();
  }

  private String newName() {
    return "n" + ++names;
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
