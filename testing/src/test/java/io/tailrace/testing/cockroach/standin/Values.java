package io.tailrace.testing.cockroach.standin;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Writes stored text as JSON. Values are stored as a test spelled them, so tests spell them as
 * CockroachDB prints them.
 *
 * @param oddNumbers whether decimals get exponents, and NaN and the infinities no quotes
 * @param zone the offset in which instants are written
 * @param jsonNull what stands for a JSONB column's null
 */
record Values(boolean oddNumbers, ZoneOffset zone, String jsonNull) {
  private static final Set<String> NUMBERS =
      Set.of("INT2", "INT4", "INT8", "DECIMAL", "FLOAT4", "FLOAT8");
  private static final Pattern SCALE = Pattern.compile("DECIMAL\\(\\d+,(\\d+)\\)");
  private static final Pattern ELEMENT = Pattern.compile("\"((?:[^\"\\\\]|\\\\.)*+)\"|([^{},]+)");

  static Comparator<String> order(Column column) {
    return NUMBERS.contains(column.family())
        ? Comparator.comparing(BigDecimal::new)
        : Comparator.naturalOrder();
  }

  /** The text as the column stores it. */
  static String stored(Column column, String text) {
    Matcher scale = SCALE.matcher(column.type());
    return scale.matches() && finite(text)
        ? new BigDecimal(text)
            .setScale(Integer.parseInt(scale.group(1)), RoundingMode.HALF_UP)
            .toPlainString()
        : text;
  }

  static String quoted(String text) {
    return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
  }

  String json(Column column, @Nullable String text) {
    if (text == null) {
      return "null";
    }
    if (!column.type().endsWith("[]")) {
      return scalar(column.family(), text);
    }
    StringJoiner array = new StringJoiner(", ", "[", "]");
    for (Matcher element = ELEMENT.matcher(text); element.find(); ) {
      String bare = element.group(2);
      array.add(
          "NULL".equals(bare)
              ? "null"
              : scalar(
                  column.family(),
                  bare != null ? bare : element.group(1).replaceAll("\\\\(.)", "$1")));
    }
    return array.toString();
  }

  private String scalar(String family, String text) {
    if (NUMBERS.contains(family)) {
      if (!finite(text)) {
        return oddNumbers ? text : quoted(text);
      }
      return oddNumbers && family.equals("DECIMAL") ? withExponent(new BigDecimal(text)) : text;
    }
    return switch (family) {
      case "BOOL", "GEOMETRY", "GEOGRAPHY" -> text;
      case "JSONB" -> text.equals("null") ? jsonNull : text;
      case "TIMESTAMP" -> quoted(text.replaceFirst(" ", "T"));
      case "TIMESTAMPTZ" ->
          quoted(
              OffsetDateTime.parse(text.replace(' ', 'T'))
                  .withOffsetSameInstant(zone)
                  .format(DateTimeFormatter.ISO_OFFSET_DATE_TIME));
      default -> quoted(text);
    };
  }

  private static String withExponent(BigDecimal number) {
    return number.unscaledValue() + "E" + -number.scale();
  }

  private static boolean finite(String number) {
    return !number.equals("NaN") && !number.endsWith("Infinity");
  }
}
