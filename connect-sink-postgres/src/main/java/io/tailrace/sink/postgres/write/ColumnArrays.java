package io.tailrace.sink.postgres.write;

import io.tailrace.core.model.Row;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Turns rows of COPY text into one {@code text[]} literal per field, in a single pass. */
final class ColumnArrays {
  private ColumnArrays() {}

  /**
   * The literals of the given fields, which are in ascending order.
   *
   * @throws IllegalArgumentException if a row lacks one of them
   */
  static List<String> of(List<Row> rows, List<Integer> fields) {
    int[] wanted = fields.stream().mapToInt(Integer::intValue).toArray();
    StringBuilder[] arrays = new StringBuilder[wanted.length];
    Arrays.setAll(arrays, i -> new StringBuilder(rows.size() * 16));
    char separator = '{';
    for (Row row : rows) {
      String text = row.text();
      boolean plain = text.indexOf('\\') < 0 && text.indexOf('"') < 0;
      int start = 0;
      for (int field = 0, next = 0; next < wanted.length; field++) {
        if (start > text.length()) {
          throw new IllegalArgumentException("the row has fewer values than columns");
        }
        int tab = text.indexOf('\t', start);
        int end = tab < 0 ? text.length() : tab;
        if (field == wanted[next]) {
          StringBuilder array = arrays[next++].append(separator);
          if (plain) {
            // Without this, the quote after a huge value would double its room.
            array.ensureCapacity(array.length() + end - start + 4);
            array.append('"').append(text, start, end).append('"');
          } else {
            appendEscaped(array, text.substring(start, end));
          }
        }
        start = end + 1;
      }
      separator = ',';
    }
    return Stream.of(arrays).map(array -> array.append('}').toString()).toList();
  }

  private static void appendEscaped(StringBuilder array, String field) {
    if (field.equals(Row.UNSENT)) {
      throw new IllegalArgumentException("the source did not send a value that is needed");
    }
    String value = Row.value(field);
    if (value == null) {
      array.append("NULL");
      return;
    }
    int escapes = 0;
    for (int i = 0; i < value.length(); i++) {
      escapes += isEscaped(value.charAt(i)) ? 1 : 0;
    }
    array.ensureCapacity(array.length() + value.length() + escapes + 4);
    array.append('"');
    for (int i = 0; i < value.length(); i++) {
      if (isEscaped(value.charAt(i))) {
        array.append('\\');
      }
      array.append(value.charAt(i));
    }
    array.append('"');
  }

  private static boolean isEscaped(char character) {
    return character == '\\' || character == '"';
  }
}
