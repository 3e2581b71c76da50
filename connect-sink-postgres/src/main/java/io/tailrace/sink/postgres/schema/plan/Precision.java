package io.tailrace.sink.postgres.schema.plan;

import io.tailrace.core.model.TypeName;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Tells what a column would take without an error, but not exactly. A log names the source's types,
 * so they are judged. A change event's field may be wider than its column on the source, so its
 * values are.
 */
public final class Precision {
  private static final int MICROSECONDS = 6;
  private static final Set<String> FLOATS = Set.of("real", "double precision");

  /** These cut a text short. */
  private static final Set<String> CUTTING = Set.of("name", "\"char\"");

  /** How many significant decimal digits a type has. */
  private static final Map<String, Integer> DIGITS =
      Map.of("smallint", 5, "integer", 10, "bigint", 19, "real", 6, "double precision", 15);

  /** The fraction of a second, without its trailing zeros. */
  private static final Pattern FRACTION = Pattern.compile("\\.(\\d*[1-9])");

  private static final Pattern DATE = Pattern.compile("^[+-]?\\d{4,}-\\d\\d-");
  private static final Pattern MIDNIGHT = Pattern.compile(" 00:00:00(\\.0+)?( BC)?$");

  private Precision() {}

  /** Both types are spelled as by {@code format_type}. */
  public static boolean rounds(String sourceType, String targetType) {
    TypeName source = TypeName.parse(sourceType);
    TypeName target = TypeName.parse(targetType);
    if (CUTTING.contains(target.base())) {
      return source.base().equals("text") || source.base().startsWith("character");
    }
    if (source.base().equals("numeric") || DIGITS.containsKey(source.base())) {
      return FLOATS.contains(target.base())
          ? digits(source) > digits(target)
          : isDecimal(target) && scale(source) > scale(target);
    }
    if (source.base().startsWith("timestamp")
        && (target.base().equals("date") || target.base().startsWith("time "))) {
      return true;
    }
    return hasSeconds(source) && hasSeconds(target) && fraction(source) > fraction(target);
  }

  public static boolean rounds(BigDecimal value, TypeName column) {
    if (FLOATS.contains(column.base())) {
      double stored = column.base().equals("real") ? value.floatValue() : value.doubleValue();
      // The float is exact if, written with as many digits as the value has, it is that value.
      MathContext digits = new MathContext(value.stripTrailingZeros().precision());
      return !Double.isFinite(stored) || new BigDecimal(stored, digits).compareTo(value) != 0;
    }
    return isDecimal(column)
        && value.scale() > scale(column)
        && value.signum() != 0
        && value.stripTrailingZeros().scale() > scale(column);
  }

  /** For the text of a time. No column holds nanoseconds, so their loss does not count. */
  public static boolean roundsTime(String text, TypeName column) {
    if (column.base().equals("date")) {
      return text.contains(":") && !MIDNIGHT.matcher(text).find();
    }
    if (column.base().startsWith("time ") && DATE.matcher(text).find()) {
      return true;
    }
    if (fraction(column) >= MICROSECONDS) {
      return false;
    }
    Matcher found = FRACTION.matcher(text);
    return found.find() && found.group(1).length() > fraction(column);
  }

  public static boolean hasSeconds(TypeName type) {
    return type.base().startsWith("time") || type.base().startsWith("interval");
  }

  private static boolean isDecimal(TypeName type) {
    return type.base().equals("numeric") || type.base().equals("money");
  }

  private static int digits(TypeName type) {
    return DIGITS.getOrDefault(type.base(), type.modifier(0, Integer.MAX_VALUE));
  }

  private static int scale(TypeName type) {
    return switch (type.base()) {
      case "money" -> 2;
      case "real", "double precision" -> Integer.MAX_VALUE;
      case "numeric" -> type.modifiers().isEmpty() ? Integer.MAX_VALUE : type.modifier(1, 0);
      default -> 0;
    };
  }

  private static int fraction(TypeName type) {
    return type.modifier(0, MICROSECONDS);
  }
}
