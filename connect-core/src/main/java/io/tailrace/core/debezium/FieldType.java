package io.tailrace.core.debezium;

import java.time.DateTimeException;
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
}
