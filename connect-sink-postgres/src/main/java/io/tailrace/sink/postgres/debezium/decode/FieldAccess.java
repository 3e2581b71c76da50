package io.tailrace.sink.postgres.debezium.decode;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Reads a struct, or the map that a converter without schemas gives in its place. */
public final class FieldAccess {
  private FieldAccess() {}

  static boolean hasFields(@Nullable Object holder) {
    return holder instanceof Struct || holder instanceof Map;
  }

  static boolean has(@Nullable Object holder, String name) {
    return holder instanceof Struct struct
        ? struct.schema().field(name) != null
        : holder instanceof Map<?, ?> map && map.containsKey(name);
  }

  /** Null also if there is no such field. A NULL stays one, whatever the schema's default. */
  public static @Nullable Object get(@Nullable Object holder, String name) {
    if (holder instanceof Struct struct) {
      return has(struct, name) ? struct.getWithoutDefault(name) : null;
    }
    return holder instanceof Map<?, ?> map ? map.get(name) : null;
  }

  static Object require(Object holder, String name) {
    Object value = get(holder, name);
    if (value == null) {
      throw new IllegalArgumentException(
          "its value lacks the field '%s'. Give the target's column the source's type"
              .formatted(name));
    }
    return value;
  }

  static List<String> names(@Nullable Object holder) {
    if (holder instanceof Struct struct) {
      return struct.schema().fields().stream().map(Field::name).toList();
    }
    return holder instanceof Map<?, ?> map
        ? map.keySet().stream().map(String::valueOf).toList()
        : List.of();
  }

  static @Nullable Schema schema(Object holder, String name) {
    return holder instanceof Struct struct ? struct.schema().field(name).schema() : null;
  }

  /** A cache key that is equal for two holders with the same fields. */
  static Object form(@Nullable Object holder) {
    if (holder instanceof Struct struct) {
      return struct.schema();
    }
    return holder instanceof Map<?, ?> map ? map.keySet() : List.of();
  }

  /** The value with a map in the place of each struct. */
  public static Object plain(Object value) {
    if (value instanceof List<?> list) {
      return list.stream().map(item -> item == null ? null : plain(item)).toList();
    }
    if (!(value instanceof Struct)) {
      return value;
    }
    Map<String, @Nullable Object> map = new LinkedHashMap<>();
    for (String name : names(value)) {
      Object field = get(value, name);
      map.put(name, field == null ? null : plain(field));
    }
    return map;
  }
}
