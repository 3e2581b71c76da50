package io.tailrace.sink.postgres.debezium.decode;

import io.tailrace.core.model.Json;
import io.tailrace.core.model.TypeName;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.apache.kafka.connect.data.Struct;

/**
 * Decodes the values that Debezium sends as structs. They are recognised by the names of their
 * fields, which a converter without schemas keeps.
 */
final class StructDecoder {
  private static final int NANOS = 9;

  private StructDecoder() {}

  /** The text of a struct, a map or a list. A JSON column takes the fields as they are. */
  static String text(Object value, TypeName column) {
    boolean decimal =
        FieldAccess.get(value, "scale") instanceof Number && FieldAccess.has(value, "value");
    boolean json =
        column.base().startsWith("json")
            ? !(decimal && value instanceof Struct)
            : value instanceof Struct struct
                && ColumnTypeMapper.of(struct.schema(), false).equals("jsonb");
    if (json) {
      return Json.write(FieldAccess.plain(value));
    } else if (decimal) {
      byte[] unscaled = ValueDecoder.bytes(FieldAccess.require(value, "value"));
      return ScalarDecoder.decimal(unscaled, Math.toIntExact(count(value, "scale")), column);
    } else if (FieldAccess.has(value, "x") && column.base().equals("point")) {
      return GeometryDecoder.point(value);
    } else if (FieldAccess.has(value, "wkb")) {
      return GeometryDecoder.binary(
          value, ValueDecoder.bytes(FieldAccess.require(value, "wkb")), column.base());
    } else if (FieldAccess.has(value, "center") && FieldAccess.has(value, "radius")) {
      return GeometryDecoder.circle(value);
    } else if (FieldAccess.has(value, "a")
        && (value instanceof Struct || column.base().equals("line"))) {
      return GeometryDecoder.line(value);
    } else if (FieldAccess.has(value, "dimensions") && FieldAccess.has(value, "vector")) {
      return sparseVector(value);
    } else if (value instanceof Struct || ScalarDecoder.isTemporal(column)) {
      return ScalarDecoder.string(time(value), null, column);
    }
    return Json.write(FieldAccess.plain(value));
  }

  static IllegalArgumentException unknown(String what) {
    return new IllegalArgumentException(
        "the sink does not know Debezium's %s. Make the target's column jsonb, which takes the fields as they are, or have the source leave it out"
            .formatted(what));
  }

  private static String time(Object value) {
    if (FieldAccess.get(value, "specialValue") instanceof String special) {
      return switch (special) {
        case "POSITIVE_INFINITY" -> "infinity";
        case "NEGATIVE_INFINITY" -> "-infinity";
        default -> throw unknown("time " + special);
      };
    }
    if (FieldAccess.has(value, "years")) {
      return "%s years %s mons %s days %s hours %s mins %s secs"
          .formatted(
              count(value, "years"),
              count(value, "months"),
              count(value, "days"),
              count(value, "hours"),
              count(value, "minutes"),
              seconds(value, "seconds").toPlainString());
    }
    if (!FieldAccess.has(value, "hour")) {
      return date(value);
    }
    return (FieldAccess.has(value, "year") ? date(value) + ' ' : "")
        + String.format(
            Locale.ROOT,
            "%02d:%02d:%012.9f",
            count(value, "hour"),
            count(value, "minute"),
            seconds(value, "second"))
        + (FieldAccess.get(value, "offsetSeconds") instanceof Number offset
            ? ZoneOffset.ofTotalSeconds(offset.intValue())
            : "");
  }

  private static String date(Object value) {
    return LocalDate.of(
            Math.toIntExact(count(value, "year")),
            Math.toIntExact(count(value, "month")),
            Math.toIntExact(count(value, "day")))
        .toString();
  }

  private static BigDecimal seconds(Object value, String field) {
    return BigDecimal.valueOf(count(value, "nanos"), NANOS)
        .add(BigDecimal.valueOf(count(value, field)));
  }

  /** Without a schema, JSON has a map with numbers for keys as a list of pairs. */
  private static String sparseVector(Object value) {
    Map<Integer, Object> elements = new TreeMap<>();
    Object vector = FieldAccess.require(value, "vector");
    if (vector instanceof Map<?, ?> map) {
      map.forEach((index, element) -> elements.put(Integer.valueOf(index.toString()), element));
    } else if (vector instanceof List<?> pairs) {
      for (Object item : pairs) {
        if (!(item instanceof List<?> pair) || pair.size() != 2) {
          throw unknown("sparse vector");
        }
        elements.put(Integer.valueOf(String.valueOf(pair.get(0))), pair.get(1));
      }
    } else {
      throw unknown("sparse vector");
    }
    StringJoiner text = new StringJoiner(",", "{", "}/" + count(value, "dimensions"));
    elements.forEach((index, element) -> text.add(index + ":" + element));
    return text.toString();
  }

  private static long count(Object value, String field) {
    return Long.parseLong(FieldAccess.require(value, field).toString());
  }
}
