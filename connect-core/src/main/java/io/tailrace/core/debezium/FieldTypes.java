package io.tailrace.core.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.model.TypeName;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import org.apache.kafka.connect.data.SchemaBuilder;

/** Debezium's default mapping of PostgreSQL's types. Any other type is sent as its text. */
final class FieldTypes {
  private static final FieldType TEXT =
      new FieldType(SchemaBuilder::string, text -> text, DebeziumNames.PLACEHOLDER);
  private static final FieldType BOOLEAN = FieldType.of(SchemaBuilder::bool, FieldTypes::truth);
  private static final FieldType BYTES =
      new FieldType(
          SchemaBuilder::bytes, FieldTypes::bytes, DebeziumNames.PLACEHOLDER.getBytes(UTF_8));

  /** With its limit as the length, a varying string of bits could not be told from a fixed one. */
  private static final int VARYING = Integer.MAX_VALUE;

  private FieldTypes() {}

  static FieldType of(TypeName type) {
    if (type.array()) {
      return ArrayTypes.of(type.base(), of(type.element()));
    }
    return switch (type.base()) {
      case "boolean" -> BOOLEAN;
      case "smallint" -> FieldType.of(SchemaBuilder::int16, Short::valueOf);
      case "integer" -> FieldType.of(SchemaBuilder::int32, Integer::valueOf);
      case "bigint", "oid" -> FieldType.of(SchemaBuilder::int64, Long::valueOf);
      case "real" -> NumberTypes.REAL;
      case "double precision" -> NumberTypes.DOUBLE;
      case "numeric" -> NumberTypes.numeric(type);
      case "money" -> NumberTypes.MONEY;
      case "point" -> NumberTypes.POINT;
      case "date" -> TimeTypes.DATE;
      case "time without time zone" -> TimeTypes.time(type);
      case "time with time zone" -> TimeTypes.ZONED_TIME;
      case "timestamp without time zone" -> TimeTypes.timestamp(type);
      case "timestamp with time zone" -> TimeTypes.ZONED_TIMESTAMP;
      case "bytea" -> BYTES;
      case "bit" -> type.modifier(0, 1) == 1 ? BOOLEAN : bits(type.modifier(0, 1));
      case "bit varying" -> bits(VARYING);
      case "json", "jsonb" -> TEXT.named(DebeziumNames.JSON);
      case "uuid" -> TEXT.named(DebeziumNames.UUID);
      case "xml" -> TEXT.named(DebeziumNames.XML);
      default -> type.base().matches("interval( [a-z ]+)?") ? TimeTypes.INTERVAL : TEXT;
    };
  }

  private static Object truth(String text) {
    return switch (text) {
      case "t", "true", "1" -> true;
      case "f", "false", "0" -> false;
      default -> FieldType.Inexact.NONE;
    };
  }

  private static Object bytes(String text) {
    return text.startsWith("\\x")
        ? HexFormat.of().parseHex(text, 2, text.length())
        : FieldType.Inexact.NONE;
  }

  /** The bits as a little-endian number, which forgets the leading zeros of a varying length. */
  private static FieldType bits(int length) {
    return FieldType.of(
            () -> SchemaBuilder.bytes().parameter("length", Integer.toString(length)),
            text -> {
              BitSet bits = new BitSet(text.length());
              for (int i = 0; i < text.length(); i++) {
                bits.set(i, text.charAt(text.length() - 1 - i) == '1');
              }
              byte[] bytes = Arrays.copyOf(bits.toByteArray(), (text.length() + 7) / 8);
              return length == VARYING && !text.startsWith("1")
                  ? new FieldType.Inexact(bytes, false)
                  : bytes;
            })
        .named(DebeziumNames.BITS);
  }
}
