package io.tailrace.core.debezium;

import io.tailrace.core.debezium.FieldType.Inexact;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.TypeName;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The topic, keys and envelopes of one layout. Converters cache by schema, so the instances are
 * kept. No field has a default, which Connect would put in the place of NULL.
 */
final class TableEventFormat {
  private static final Logger LOG = LoggerFactory.getLogger(TableEventFormat.class);

  private final Layout layout;
  private final String topic;
  private final List<FieldType> types;
  private final int[] key;
  private final Schema keySchema;
  private final Schema rowSchema;
  private final Schema envelopeSchema;
  private final Set<String> warned = new HashSet<>();

  TableEventFormat(Layout layout, String topic, Schema sourceSchema) {
    this.layout = layout;
    this.topic = topic;
    this.types =
        layout.fields().stream().map(field -> FieldType.of(TypeName.parse(field.type()))).toList();
    List<String> names = layout.names();
    // In the table's order, which is the only one that a snapshot and the stream both know.
    this.key = layout.key().stream().mapToInt(names::indexOf).sorted().toArray();
    SchemaBuilder keys = SchemaBuilder.struct().name(topic + ".Key");
    for (int column : key) {
      SchemaBuilder field = types.get(column).schema().get();
      keys.field(
          names.get(column),
          (field.type() == Schema.Type.STRUCT ? field.optional() : field).build());
    }
    this.keySchema = keys.build();
    // Every column is optional, since the old row of a delete may have only its key.
    SchemaBuilder row = SchemaBuilder.struct().name(topic + ".Value").optional();
    for (int column = 0; column < names.size(); column++) {
      row.field(names.get(column), types.get(column).schema().get().optional().build());
    }
    this.rowSchema = row.build();
    this.envelopeSchema =
        SchemaBuilder.struct()
            .name(topic + ".Envelope")
            .version(2)
            .field("before", rowSchema)
            .field("after", rowSchema)
            .field("source", sourceSchema)
            .field("op", Schema.STRING_SCHEMA)
            .field("ts_ms", Schema.OPTIONAL_INT64_SCHEMA)
            .field("ts_us", Schema.OPTIONAL_INT64_SCHEMA)
            .field("ts_ns", Schema.OPTIONAL_INT64_SCHEMA)
            .field(
                DebeziumNames.UNCHANGED,
                SchemaBuilder.array(Schema.STRING_SCHEMA).optional().build())
            .field(
                DebeziumNames.EXACT,
                SchemaBuilder.map(Schema.STRING_SCHEMA, Schema.STRING_SCHEMA).optional().build())
            .build();
  }

  /** A change's row, with the values that only its old row has. */
  static Row newRow(Change change) {
    return change.before() == null ? change.row() : change.row().over(change.before());
  }

  Layout layout() {
    return layout;
  }

  String topic() {
    return topic;
  }

  boolean changesKey(Row before, Row after) {
    return key.length > 0 && !before.project(key).equals(after.project(key));
  }

  /** Null for a table without a key. */
  @Nullable Struct key(Row row) {
    if (key.length == 0) {
      return null;
    }
    Struct struct = new Struct(keySchema);
    String[] fields = row.project(key).fields();
    for (int i = 0; i < key.length; i++) {
      String text = fields[i].equals(Row.UNSENT) ? null : Row.value(fields[i]);
      Object value = text == null ? null : types.get(key[i]).parse(text);
      if (value instanceof Inexact inexact) {
        value = inexact.equal() ? inexact.nearest() : null;
      }
      Field field = keySchema.fields().get(i);
      if (value == null) {
        throw new ConnectException(
            ("The key column %s.%s has a value that Debezium's format cannot hold (%s), so the row"
                    + " cannot be told from others. Exclude the table, or use output.format=log with a new topic.prefix.")
                .formatted(layout.label(), field.name(), fields[i]));
      }
      struct.put(field, value);
    }
    return struct;
  }

  Struct envelope(
      String op, @Nullable Row before, @Nullable Row after, Struct source, long micros) {
    Struct envelope =
        new Struct(envelopeSchema)
            .put("source", source)
            .put("op", op)
            .put("ts_ms", micros / 1000)
            .put("ts_us", micros)
            .put("ts_ns", micros * 1000);
    Map<String, String> exact = new LinkedHashMap<>();
    if (before != null) {
      envelope.put("before", image("before.", before.fields(), exact));
    }
    if (after != null) {
      String[] fields = after.fields();
      Struct image = image("after.", fields, exact);
      envelope.put("after", image);
      if (!after.complete()) {
        envelope.put(DebeziumNames.UNCHANGED, placeholders(fields, image));
      }
    }
    return exact.isEmpty() ? envelope : envelope.put(DebeziumNames.EXACT, exact);
  }

  private Struct image(String side, String[] fields, Map<String, String> exact) {
    Struct image = new Struct(rowSchema);
    for (Field field : rowSchema.fields()) {
      String escaped = fields[field.index()];
      String text = escaped.equals(Row.UNSENT) ? null : Row.value(escaped);
      if (text == null) {
        continue;
      }
      Object value = types.get(field.index()).parse(text);
      if (value instanceof Inexact inexact) {
        exact.put(side + field.name(), text);
        value = inexact.nearest();
        if (value == null && warned.add(field.name())) {
          LOG.warn(
              "{}.{} has values that its type in Debezium's format cannot hold. They are sent as"
                  + " null, with their text in the envelope's field '{}'",
              layout.label(),
              field.name(),
              DebeziumNames.EXACT);
        }
      }
      image.put(field, value);
    }
    return image;
  }

  private List<String> placeholders(String[] fields, Struct image) {
    List<String> unchanged = new ArrayList<>();
    for (Field field : rowSchema.fields()) {
      if (fields[field.index()].equals(Row.UNSENT)) {
        unchanged.add(field.name());
        image.put(field, types.get(field.index()).placeholder());
      }
    }
    return unchanged;
  }
}
