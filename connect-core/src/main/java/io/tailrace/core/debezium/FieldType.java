package io.tailrace.core.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.model.TypeName;
import java.time.DateTimeException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.jspecify.annotations.Nullable;

/**
 * How the values of one PostgreSQL type are written.
 *
 * @param schema gives a new builder, without optionality or default
 * @param parser gives a value of the schema, or an {@link Inexact}
 * @param placeholder stands for an unchanged value; null if the type has no room for one
 */
record FieldType(
    Supplier<SchemaBuilder> schema, Function<String, Object> parser, @Nullable Object placeholder) {
  private static final FieldType TEXT =
      new FieldType(SchemaBuilder::string, text -> text, DebeziumNames.PLACEHOLDER);
  private static final FieldType BOOLEAN = of(SchemaBuilder::bool, FieldType::truth);
  private static final FieldType BYTES =
      new FieldType(
          SchemaBuilder::bytes, FieldType::bytes, DebeziumNames.PLACEHOLDER.getBytes(UTF_8));

  /** With its limit as the length, a varying string of bits could not be told from a fixed one. */
  private static final int VARYING = Integer.MAX_VALUE;

  /**
   * The field cannot hold the value exactly.
   *
   * @param nearest what it holds in its place, if anything
   * @param equal PostgreSQL takes the two as equal, so that the one can stand for the other in a
   *     key
   */
  record Inexact(@Nullable Object nearest, boolean equal) {
    static final Inexact NONE = new Inexact(null, false);
  }

  static FieldType of(Supplier<SchemaBuilder> schema, Function<String, Object> parser) {
    return new FieldType(schema, parser, null);
  }

  FieldType named(String name) {
    return new FieldType(() -> schema.get().name(name).version(1), parser, placeholder);
  }

  Object parse(String text) {
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
      return Inexact.NONE;
    }
  }

  /** Debezium's default mapping of PostgreSQL's types. Any other type is sent as its text. */
  static FieldType of(TypeName type) {
    if (type.array()) {
      return ArrayTypes.of(type.base(), of(type.element()));
    }
    return switch (type.base()) {
      case "boolean" -> BOOLEAN;
      case "smallint" -> of(SchemaBuilder::int16, Short::valueOf);
      case "integer" -> of(SchemaBuilder::int32, Integer::valueOf);
      case "bigint", "oid" -> of(SchemaBuilder::int64, Long::valueOf);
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
      default -> Inexact.NONE;
    };
  }

  private static Object bytes(String text) {
    return text.startsWith("\\x") ? HexFormat.of().parseHex(text, 2, text.length()) : Inexact.NONE;
  }

  /** The bits as a little-endian number, which forgets the leading zeros of a varying length. */
  private static FieldType bits(int length) {
    return of(
            () -> SchemaBuilder.bytes().parameter("length", Integer.toString(length)),
            text -> {
              BitSet bits = new BitSet(text.length());
              for (int i = 0; i < text.length(); i++) {
                bits.set(i, text.charAt(text.length() - 1 - i) == '1');
              }
              byte[] bytes = Arrays.copyOf(bits.toByteArray(), (text.length() + 7) / 8);
              return length == VARYING && !text.startsWith("1") ? new Inexact(bytes, false) : bytes;
            })
        .named(DebeziumNames.BITS);
  }
}
