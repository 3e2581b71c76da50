package io.tailrace.sink.postgres.debezium.value;

import io.tailrace.core.debezium.TypeName;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Tells the values that a column would take without an error, but not as they are. */
final class RoundingCheck {
  private static final int SCALE_OF_MONEY = 2;
  private static final int MICROSECONDS = 6;

  /** The fraction of a second, without its trailing zeros. */
  private static final Pattern FRACTION = Pattern.compile("\\.(\\d*[1-9])");

  private RoundingCheck() {}

  static boolean holds(TypeName column, BigDecimal value) {
    return switch (column.base()) {
      case "numeric" -> column.modifiers().isEmpty() || hasScale(value, column.modifier(1, 0));
      case "money" -> hasScale(value, SCALE_OF_MONEY);
      case "real" -> readsBack(value, value.floatValue());
      case "double precision" -> readsBack(value, value.doubleValue());
      default -> true;
    };
  }

  /** Returns the text of a time. No column holds nanoseconds, so they are left to be rounded. */
  static String time(String text, TypeName column) {
    int digits = column.modifier(0, MICROSECONDS);
    if (digits < MICROSECONDS) {
      Matcher fraction = FRACTION.matcher(text);
      if (fraction.find() && fraction.group(1).length() > digits) {
        throw refusal();
      }
    }
    return text;
  }

  static IllegalArgumentException refusal() {
    return new IllegalArgumentException(
        "the target's column would round its value. Give that column the source's type");
  }

  private static boolean hasScale(BigDecimal value, int scale) {
    return value.scale() <= scale
        || value.signum() == 0
        || value.stripTrailingZeros().scale() <= scale;
  }

  /** Whether the float, written with as many digits as the value has, is that value. */
  private static boolean readsBack(BigDecimal value, double stored) {
    MathContext digits = new MathContext(value.stripTrailingZeros().precision());
    return Double.isFinite(stored) && new BigDecimal(stored, digits).compareTo(value) == 0;
  }
}
