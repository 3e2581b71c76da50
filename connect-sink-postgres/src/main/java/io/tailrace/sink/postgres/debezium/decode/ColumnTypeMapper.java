package io.tailrace.sink.postgres.debezium.decode;

import io.tailrace.core.debezium.DebeziumNames;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;

/** Chooses the type of a new column for a field. No text from a record gets into its SQL. */
public final class ColumnTypeMapper {
  private static final int MOST_DIGITS = 1000;

  private ColumnTypeMapper() {}

  /** Throws {@link IllegalArgumentException} for a struct of Debezium's that is not known. */
  public static String of(Schema schema, boolean key) {
    String name = Objects.toString(schema.name(), "");
    TimeField time = TimeField.named(name);
    if (time != null) {
      return time.columnType();
    }
    return switch (name) {
      case "io.debezium.time.IsoDate", "io.debezium.time.StructuredDate" -> "date";
      case "io.debezium.time.IsoTime", "io.debezium.time.StructuredTime" -> TimeField.TIME;
      case "io.debezium.time.IsoTimestamp", "io.debezium.time.StructuredTimestamp" ->
          TimeField.TIMESTAMP;
      case "io.debezium.time.Interval", "io.debezium.time.StructuredDuration" -> "interval";
      case DebeziumNames.ZONED_TIME, "io.debezium.time.StructuredZonedTime" ->
          "time with time zone";
      case DebeziumNames.ZONED_TIMESTAMP, "io.debezium.time.StructuredZonedTimestamp" ->
          "timestamp with time zone";
      case DebeziumNames.VARIABLE_DECIMAL -> "numeric";
      case Decimal.LOGICAL_NAME -> numeric(schema);
      case DebeziumNames.BITS -> bits(schema);
      // The field may stand for either type. Only json keeps every text; only jsonb can be a key.
      case DebeziumNames.JSON -> key ? "jsonb" : "json";
      case DebeziumNames.UUID -> "uuid";
      case DebeziumNames.XML -> "xml";
      case DebeziumNames.POINT -> "point";
      case "io.debezium.data.geometry.Circle" -> "circle";
      case "io.debezium.data.geometry.Line" -> "line";
      // The schema does not tell which type these are, or the target may lack its extension.
      case "io.debezium.data.geometry.Geometry",
          "io.debezium.data.geometry.Geography",
          "io.debezium.data.SparseDoubleVector" ->
          "text";
      default -> {
        if (schema.type() == Schema.Type.STRUCT && name.startsWith("io.debezium.")) {
          throw StructDecoder.unknown("type " + name);
        }
        yield unnamed(schema, key);
      }
    };
  }

  private static String unnamed(Schema schema, boolean key) {
    return switch (schema.type()) {
      case BOOLEAN -> "boolean";
      case INT8, INT16 -> "smallint";
      case INT32 -> "integer";
      case INT64 -> "bigint";
      case FLOAT32 -> "real";
      case FLOAT64 -> "double precision";
      case STRING -> "text";
      case BYTES -> "bytea";
      case ARRAY -> of(schema.valueSchema(), key) + "[]";
      case MAP, STRUCT -> "jsonb";
    };
  }

  private static String numeric(Schema schema) {
    int precision = parameter(schema, DebeziumNames.PRECISION);
    return precision < 1 || precision > MOST_DIGITS
        ? "numeric"
        : "numeric(" + precision + ',' + parameter(schema, Decimal.SCALE_FIELD) + ')';
  }

  private static String bits(Schema schema) {
    int length = parameter(schema, "length");
    return length < 1 || length == Integer.MAX_VALUE ? "bit varying" : "bit(" + length + ')';
  }

  private static int parameter(Schema schema, String name) {
    Map<String, String> parameters = Objects.requireNonNullElse(schema.parameters(), Map.of());
    return Integer.parseInt(parameters.getOrDefault(name, "0"));
  }
}
