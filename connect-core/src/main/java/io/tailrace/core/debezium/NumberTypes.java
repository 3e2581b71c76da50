package io.tailrace.core.debezium;

import io.tailrace.core.debezium.FieldType.Inexact;
import io.tailrace.core.model.TypeName;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;

/** Floats, decimals and points. */
final class NumberTypes {
  static final FieldType REAL =
      FieldType.of(SchemaBuilder::float32, text -> checked(Float.valueOf(text)));
  static final FieldType DOUBLE =
      FieldType.of(SchemaBuilder::float64, text -> checked(Double.valueOf(text)));

  /** Sessions are pinned to the C locale: {@code -$1,234.56}. */
  static final FieldType MONEY =
      FieldType.of(
          () -> Decimal.builder(2), text -> scaled(text.replace("$", "").replace(",", ""), 2));

  static final FieldType POINT = FieldType.of(NumberTypes::pointSchema, NumberTypes::point);

  // A struct's schema must equal its field's, so fields of these types are optional in keys too.
  private static final Schema OPTIONAL_POINT = pointSchema().optional().build();
  private static final Schema OPTIONAL_VARIABLE = variableSchema().optional().build();

  private NumberTypes() {}

  static FieldType numeric(TypeName type) {
    if (type.modifiers().isEmpty()) {
      return FieldType.of(NumberTypes::variableSchema, NumberTypes::variable);
    }
    int scale = type.modifier(1, 0);
    return FieldType.of(
        () ->
            Decimal.builder(scale)
                .parameter(DebeziumNames.PRECISION, type.modifiers().get(0).toString()),
        text -> scaled(text, scale));
  }

  /**
   * Connect's JSON converter reads NaN and the infinities back as zero, and drops a zero's sign.
   */
  private static Object checked(Number number) {
    double value = number.doubleValue();
    if (!Double.isFinite(value)) {
      return Inexact.NONE;
    }
    return Double.compare(value, -0.0) == 0 ? new Inexact(number, true) : number;
  }

  private static BigDecimal scaled(String text, int scale) {
    return new BigDecimal(text).setScale(scale, RoundingMode.UNNECESSARY);
  }

  private static SchemaBuilder variableSchema() {
    return SchemaBuilder.struct()
        .name(DebeziumNames.VARIABLE_DECIMAL)
        .version(1)
        .field("scale", Schema.INT32_SCHEMA)
        .field("value", Schema.BYTES_SCHEMA);
  }

  private static Struct variable(String text) {
    BigDecimal number = new BigDecimal(text);
    return new Struct(OPTIONAL_VARIABLE)
        .put("scale", number.scale())
        .put("value", number.unscaledValue().toByteArray());
  }

  private static SchemaBuilder pointSchema() {
    return SchemaBuilder.struct()
        .name(DebeziumNames.POINT)
        .version(1)
        .field("x", Schema.FLOAT64_SCHEMA)
        .field("y", Schema.FLOAT64_SCHEMA)
        .field("wkb", Schema.OPTIONAL_BYTES_SCHEMA)
        .field("srid", Schema.OPTIONAL_INT32_SCHEMA);
  }

  private static Object point(String text) {
    int comma = text.indexOf(',');
    if (comma < 0
        || !(DOUBLE.parse(text.substring(1, comma)) instanceof Double x)
        || !(DOUBLE.parse(text.substring(comma + 1, text.length() - 1)) instanceof Double y)) {
      return Inexact.NONE;
    }
    // Well-known binary: big-endian, geometry type 1, then the coordinates.
    byte[] binary =
        ByteBuffer.allocate(21).put((byte) 0).putInt(1).putDouble(x).putDouble(y).array();
    return new Struct(OPTIONAL_POINT).put("x", x).put("y", y).put("wkb", binary);
  }
}
