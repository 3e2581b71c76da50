package io.tailrace.testing.cockroach.standin;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a statement answers: its command tag, and rows if it has columns. */
record Result(String tag, List<Field> fields, Rows rows) {
  static final int TEXT = 25;
  static final int BYTEA = 17;

  record Field(String name, int type) {}

  interface Rows {
    /** The next row in text form, or null at the end. May wait, as a feed does. */
    @Nullable List<@Nullable String> next() throws IOException, InterruptedException;

    /** Whether {@link #next} would wait, so that what was written has to be sent first. */
    default boolean waits() {
      return false;
    }
  }

  static Result done(String tag) {
    return new Result(tag, List.of(), () -> null);
  }

  static Result of(List<String> names, List<List<@Nullable String>> rows) {
    Iterator<List<@Nullable String>> rest = rows.iterator();
    return new Result(
        "SELECT " + rows.size(),
        names.stream().map(name -> new Field(name, TEXT)).toList(),
        () -> rest.hasNext() ? rest.next() : null);
  }

  static Result value(Object value) {
    return of(List.of("value"), List.of(row(value)));
  }

  static List<@Nullable String> row(Object... values) {
    List<@Nullable String> row = new ArrayList<>();
    for (Object value : values) {
      row.add(value instanceof Boolean flag ? (flag ? "t" : "f") : value.toString());
    }
    return row;
  }
}
