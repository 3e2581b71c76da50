package io.tailrace.core.source.run;

import io.tailrace.core.model.Change;
import io.tailrace.core.model.Change.Operation;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * What a simulated table holds.
 *
 * @param rows sorted lines of COPY text, whose first character is the key. A keyless table may hold
 *     equal ones
 */
record Content(List<Column> columns, List<String> rows) {
  Content {
    rows = rows.stream().sorted().toList();
  }

  static char key(String row) {
    return row.charAt(0);
  }

  Content with(List<String> otherRows) {
    return new Content(columns, otherRows);
  }

  List<String> names() {
    return columns.stream().map(Column::name).toList();
  }

  boolean has(Column column) {
    return indexOf(column) >= 0;
  }

  /** After columns were renamed, added or dropped. */
  Content reshaped(List<Column> to) {
    return to.equals(columns)
        ? this
        : new Content(to, rows.stream().map(row -> project(row, to, true)).toList());
  }

  /** One of the rows with other columns. Those that it lacks have their default, or else NULL. */
  String project(String row, List<Column> to, boolean defaults) {
    String[] values = row.split("\t", -1);
    Row.Builder projected = new Row.Builder();
    for (Column column : to) {
      if (has(column)) {
        projected.addField(values[indexOf(column)]);
      } else {
        projected.add(defaults ? column.defaultValue() : null);
      }
    }
    return projected.build().text();
  }

  private int indexOf(Column column) {
    for (int i = 0; i < columns.size(); i++) {
      if (columns.get(i).id() == column.id()) {
        return i;
      }
    }
    return -1;
  }

  /** Applies a change, which must fit the rows as strictly as its operation says. */
  Content after(Change change) {
    require(change.layout().names().equals(names()), change, "has other columns than");
    boolean keyed = !change.layout().key().isEmpty();
    Operation operation = change.operation();
    String old = Objects.requireNonNullElse(change.before(), change.row()).text();
    List<String> changed = new ArrayList<>(rows);
    Row row = change.row();
    if (operation != Operation.INSERT) {
      String found = keyed ? find(changed, key(old)) : old;
      boolean existed = changed.remove(found);
      boolean lenient = operation == Operation.UPSERT || operation == Operation.DELETE_IF_PRESENT;
      require(existed || lenient, change, "finds no row in");
      row = operation == Operation.UPDATE ? row.over(new Row(found, row.width())) : row;
    }
    if (operation != Operation.DELETE && operation != Operation.DELETE_IF_PRESENT) {
      require(row.complete(), change, "lacks a value for");
      boolean takesKey = operation == Operation.INSERT || key(old) != key(row.text());
      require(
          !keyed || !takesKey || find(changed, key(row.text())) == null,
          change,
          "finds its key taken in");
      changed.add(row.text());
    }
    return with(changed);
  }

  /** Null if no row has the key. */
  static String find(List<String> rows, char key) {
    return rows.stream().filter(row -> key(row) == key).findFirst().orElse(null);
  }

  private void require(boolean holds, Change change, String problem) {
    if (!holds) {
      throw new AssertionError(
          "%s of %s (was %s) in %s%s %s %s"
              .formatted(
                  change.operation(),
                  change.row().text(),
                  change.before(),
                  change.layout().table(),
                  change.layout().names(),
                  problem,
                  this));
    }
  }

  @Override
  public String toString() {
    return names() + " " + rows;
  }
}
