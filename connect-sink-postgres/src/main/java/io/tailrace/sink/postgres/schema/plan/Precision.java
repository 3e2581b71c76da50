package io.tailrace.sink.postgres.schema.plan;

import io.tailrace.core.debezium.TypeName;
import java.util.Map;
import java.util.Set;

/** Tells which types take a value of another without an error, but not exactly. */
public final class Precision {
  private static final Set<String> FLOATS = Set.of("real", "double precision");

  /** These cut a text short. */
  private static final Set<String> CUTTING = Set.of("name", "\"char\"");

  /** How many significant decimal digits a type has. */
  private static final Map<String, Integer> DIGITS =
      Map.of("smallint", 5, "integer", 10, "bigint", 19, "real", 6, "double precision", 15);

  private Precision() {}

  /** Both types are spelled as by {@code format_type}. */
  public static boolean rounds(String sourceType, String targetType) {
    Type source = Type.parse(sourceType);
    Type target = Type.parse(targetType);
    if (CUTTING.contains(target.name)) {
      return source.name.equals("text") || source.name.startsWith("character");
    }
    if (source.isNumber()) {
      return FLOATS.contains(target.name)
          ? source.digits() > target.digits()
          : target.isDecimal() && source.scale() > target.scale();
    }
    if (source.name.startsWith("timestamp")
        && (target.name.equals("date") || target.name.startsWith("time "))) {
      return true;
    }
    return source.hasSeconds() && target.hasSeconds() && source.fraction() > target.fraction();
  }

  /** A type without its array brackets; the precision is -1 if it has no modifier. */
  private record Type(String name, int precision, int declaredScale) {
    static Type parse(String sql) {
      TypeName type = TypeName.parse(sql);
      return new Type(type.base(), type.modifier(0, -1), type.modifier(1, 0));
    }

    boolean isDecimal() {
      return name.equals("numeric") || name.equals("money");
    }

    boolean isNumber() {
      return name.equals("numeric") || DIGITS.containsKey(name);
    }

    int digits() {
      return DIGITS.getOrDefault(name, precision < 0 ? Integer.MAX_VALUE : precision);
    }

    int scale() {
      if (name.equals("money")) {
        return 2;
      }
      boolean any = FLOATS.contains(name) || (name.equals("numeric") && precision < 0);
      return any ? Integer.MAX_VALUE : declaredScale;
    }

    boolean hasSeconds() {
      return name.startsWith("time") || name.startsWith("interval");
    }

    int fraction() {
      return precision < 0 ? 6 : precision;
    }
  }
}
