package io.tailrace.core.source.keyset;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/**
 * A column of the key along which a table is read, and the standard SQL for a list of them.
 *
 * @param name as a statement refers to it
 * @param placeholder one {@code ?}, cast to the column's type
 */
public record KeyColumn(String name, String placeholder, boolean descending) {
  /** What follows ORDER BY. */
  public static String order(List<KeyColumn> key) {
    return key.stream().map(it -> it.name + (it.descending ? " DESC" : "")).collect(joining(", "));
  }

  /** The condition for the rows after a key. It takes that key's {@link #parameters}. */
  public static String after(List<KeyColumn> key) {
    StringJoiner alternatives = new StringJoiner(") OR (", "(", ")");
    String equalSoFar = "";
    for (KeyColumn column : key) {
      String operator = column.descending ? " < " : " > ";
      alternatives.add(equalSoFar + column.name + operator + column.placeholder);
      equalSoFar += column.name + " = " + column.placeholder + " AND ";
    }
    return alternatives.toString();
  }

  public static <T> List<T> parameters(List<T> values) {
    List<T> parameters = new ArrayList<>();
    for (int length = 1; length <= values.size(); length++) {
      parameters.addAll(values.subList(0, length));
    }
    return parameters;
  }
}
