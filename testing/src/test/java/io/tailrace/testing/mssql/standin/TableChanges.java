package io.tailrace.testing.mssql.standin;

import io.tailrace.testing.mssql.standin.Behaviour.Quirk;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** What each DDL statement makes of a table. None of them is recorded by Change Tracking. */
record TableChanges(Table table, Session session) {

  /** Gives a computed column the type of its definition. */
  static Column resolved(Column column, List<Column> others, Session session) {
    if (!column.computed()) {
      return column;
    }
    Scope scope = Scope.empty(session).with("", others);
    return column.typed(column.source().orElseThrow().bind(scope).type(), true);
  }

  Table track() {
    if (session.database().options().tracking().isEmpty()) {
      throw new SqlError(1718, "Change tracking must be enabled on the database first.");
    } else if (table.key().isEmpty()) {
      throw new SqlError(4997, "Change tracking requires a primary key on the table.");
    } else if (table.history().isPresent()) {
      throw new SqlError(4996, "Change tracking is already enabled for the table.");
    }
    return table.tracked(Optional.of(newHistory()));
  }

  Table untrack() {
    return table.tracked(Optional.empty());
  }

  Table truncate() {
    Database database = session.database();
    if (database.has(Quirk.TRUNCATE_TAKES_VERSION)) {
      database.commit(database.latest().version() + 1);
    }
    return table.emptied().tracked(table.history().map(old -> newHistory()));
  }

  private History newHistory() {
    return new History(session.database().latest().version());
  }

  Table add(Column written) {
    if (Column.find(table.columns(), written.name()) >= 0) {
      throw new SqlError(2705, "Column names in each table must be unique.");
    }
    int last =
        session.database().has(Quirk.COLUMN_IDS_REUSED)
            ? table.columns().stream().mapToInt(Column::id).max().orElseThrow()
            : table.lastColumnId();
    Column column =
        resolved(written, table.columns(), session).identified(last + 1, written.name());
    // Existing rows take a default only if the column is NOT NULL.
    Object value = column.nullable() ? Null.NULL : RowCommands.defaultOf(column, session);
    Table wider =
        table.rewritten(
            edited(table.columns(), list -> list.add(column)),
            row -> edited(row, list -> list.add(value)));
    return wider.rewritten(wider.columns(), RowCommands.completion(wider, session));
  }

  /** A table without a key has no rows. */
  Table addKey(List<String> names) {
    List<Column> columns = table.columns();
    List<Column> key =
        names.stream().map(name -> columns.get(Column.placeOf(columns, name))).toList();
    if (!table.key().isEmpty() || key.stream().anyMatch(Column::nullable)) {
      throw new SqlError(1750, "Could not create constraint or index.");
    }
    return Table.create(
        table.id(),
        table.name(),
        columns,
        key.stream().map(column -> new Table.KeyPart(column.id(), false)).toList());
  }

  Table drop(String name) {
    int place = placeOutsideKey(name);
    return table.rewritten(
        edited(table.columns(), list -> list.remove(place)),
        row -> edited(row, list -> list.remove(place)));
  }

  Table retype(Column written) {
    int place = placeOutsideKey(written.name());
    Column old = table.columns().get(place);
    Column column = old.typed(written.type(), written.nullable());
    return table.rewritten(
        edited(table.columns(), list -> list.set(place, column)),
        row -> {
          Object value = Conversion.cast(row.get(place), old.type(), column.type());
          return edited(row, list -> list.set(place, value));
        });
  }

  Table rename(String newName) {
    return table.renamed(new TableName(table.name().schema(), newName));
  }

  Table rename(String name, String newName) {
    int place = Column.placeOf(table.columns(), name);
    Column old = table.columns().get(place);
    boolean newId =
        session.database().has(Quirk.RENAME_CHANGES_COLUMN_ID) && !table.keyColumns().contains(old);
    Column column = old.identified(newId ? table.lastColumnId() + 1 : old.id(), newName);
    return table.rewritten(edited(table.columns(), list -> list.set(place, column)), row -> row);
  }

  private int placeOutsideKey(String name) {
    int place = Column.placeOf(table.columns(), name);
    if (table.keyColumns().contains(table.columns().get(place))) {
      throw new SqlError(5074, "The primary key is dependent on column '" + name + "'.");
    }
    return place;
  }

  private static <T> List<T> edited(List<T> list, Consumer<List<T>> edit) {
    List<T> copy = new ArrayList<>(list);
    edit.accept(copy);
    return copy;
  }
}
