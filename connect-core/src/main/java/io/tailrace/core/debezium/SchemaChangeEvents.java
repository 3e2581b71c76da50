package io.tailrace.core.debezium;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Table;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Makes a record for the prefix's own topic when a table's name, columns or key change. */
final class SchemaChangeEvents {
  private static final Schema KEY =
      SchemaBuilder.struct()
          .name("io.tailrace.SchemaChangeKey")
          .field("databaseName", Schema.STRING_SCHEMA)
          .build();
  private static final Schema COLUMN =
      SchemaBuilder.struct()
          .name("io.tailrace.schema.Column")
          .field("name", Schema.STRING_SCHEMA)
          .field("typeName", Schema.STRING_SCHEMA)
          .field("position", Schema.INT32_SCHEMA)
          .field("optional", Schema.BOOLEAN_SCHEMA)
          .build();
  private static final Schema TABLE =
      SchemaBuilder.struct()
          .name("io.tailrace.schema.Table")
          .optional()
          .field("primaryKeyColumnNames", SchemaBuilder.array(Schema.STRING_SCHEMA).build())
          .field("columns", SchemaBuilder.array(COLUMN).build())
          .build();
  private static final Schema CHANGE =
      SchemaBuilder.struct()
          .name("io.tailrace.schema.Change")
          .field("type", Schema.STRING_SCHEMA)
          .field("id", Schema.STRING_SCHEMA)
          .field("table", TABLE)
          .build();
  private static final int COLUMN_WEIGHT = 100;

  private final DebeziumOptions options;
  private final SourceBlockFactory sources;
  private final Schema valueSchema;

  /** The tables' latest descriptions, for the names of those that are dropped. */
  private final Map<String, Table> latest = new HashMap<>();

  private final Map<String, Table> announced = new HashMap<>();
  private final Set<String> existing = new HashSet<>();

  SchemaChangeEvents(DebeziumOptions options, SourceBlockFactory sources) {
    this.options = options;
    this.sources = sources;
    // Debezium's JDBC sink skips values whose name holds "SchemaChangeValue".
    this.valueSchema =
        SchemaBuilder.struct()
            .name("io.tailrace.SchemaChangeValue")
            .field("source", sources.schema())
            .field("databaseName", Schema.STRING_SCHEMA)
            .field("schemaName", Schema.STRING_SCHEMA)
            .field("tableChanges", SchemaBuilder.array(CHANGE).build())
            .build();
  }

  void declareTables(List<Table> tables) {
    tables.forEach(table -> latest.put(table.id(), table));
  }

  /** An earlier run has announced these tables. */
  void markAnnounced(Collection<String> tables) {
    existing.addAll(tables);
  }

  /** After an abort, which may have taken announcements back, all are made again. */
  void rewind() {
    announced.clear();
  }

  Optional<PendingRecord> describe(Description description, Entry.Begin transaction) {
    if (description instanceof Table table) {
      latest.put(table.id(), table);
      Table before = announced.put(table.id(), table);
      if (before != null
          && before.label().equals(table.label())
          && before.columns().equals(table.columns())
          && before.key().equals(table.key())) {
        return Optional.empty();
      }
      return Optional.of(
          event(
              existing.add(table.id()) ? "CREATE" : "ALTER",
              table,
              definition(table),
              transaction));
    }
    Table dropped =
        description instanceof Description.Dropped ? latest.get(description.id()) : null;
    return Optional.ofNullable(dropped).map(table -> event("DROP", table, null, transaction));
  }

  private PendingRecord event(
      String type, Table table, @Nullable Struct definition, Entry.Begin transaction) {
    String database = options.database();
    Struct change =
        new Struct(CHANGE).put("type", type).put("id", table.id()).put("table", definition);
    Struct value =
        new Struct(valueSchema)
            .put("source", sources.next(transaction, table.schema(), table.name(), false))
            .put("databaseName", database)
            .put("schemaName", table.schema())
            .put("tableChanges", List.of(change));
    return new PendingRecord(
        options.topicPrefix(),
        new Struct(KEY).put("databaseName", database),
        value,
        null,
        table.columns().size() * COLUMN_WEIGHT);
  }

  private static Struct definition(Table table) {
    List<Struct> columns = new ArrayList<>();
    for (Table.Column column : table.columns()) {
      columns.add(
          new Struct(COLUMN)
              .put("name", column.name())
              .put("typeName", column.type())
              .put("position", columns.size() + 1)
              .put("optional", !column.notNull()));
    }
    return new Struct(TABLE).put("primaryKeyColumnNames", table.key()).put("columns", columns);
  }
}
