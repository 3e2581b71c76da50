package io.tailrace.testing.mssql.standin;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** An expression whose names are resolved and whose type is known. A condition is a bit. */
record Formula(SqlType type, Function<List<List<Object>>, Object> function) {
  private static final List<List<Object>> NO_ROWS = List.of();

  static Formula constant(SqlType type, Object value) {
    return new Formula(type, rows -> value);
  }

  static Long bit(boolean truth) {
    return truth ? 1L : 0L;
  }

  static List<Object> all(List<Formula> formulas, List<List<Object>> rows) {
    List<Object> values = new ArrayList<>(formulas.size());
    for (Formula formula : formulas) {
      values.add(formula.on(rows));
    }
    return values;
  }

  Object on(List<List<Object>> rows) {
    return function.apply(rows);
  }

  /** The value of a formula that names no column. */
  Object value() {
    return on(NO_ROWS);
  }

  boolean holds(List<List<Object>> rows) {
    return on(rows).equals(1L);
  }

  /** Applies a function to the value unless that is NULL. */
  Formula map(SqlType result, UnaryOperator<Object> mapping) {
    return new Formula(
        result,
        rows -> {
          Object value = on(rows);
          return value == Null.NULL ? value : mapping.apply(value);
        });
  }

  /** Applies a function to this value and another unless either is NULL. */
  Formula combine(Formula other, SqlType result, BinaryOperator<Object> combination) {
    return new Formula(
        result,
        rows -> {
          Object left = on(rows);
          Object right = other.on(rows);
          return left == Null.NULL || right == Null.NULL
              ? Null.NULL
              : combination.apply(left, right);
        });
  }

  Formula as(SqlType target) {
    return type.equals(target) ? this : map(target, value -> Conversion.cast(value, type, target));
  }
}
