package io.tailrace.core.debezium;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Position;
import io.tailrace.core.runtime.Release;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Makes the {@code source} block, which says where and when a change happened. */
final class SourceBlockFactory {
  private final DebeziumOptions options;
  private final Schema schema;
  private Entry.@Nullable Begin transaction;
  private String position = "";
  private long ordinal;

  SourceBlockFactory(DebeziumOptions options) {
    this.options = options;
    this.schema =
        SchemaBuilder.struct()
            .name("io.debezium.connector." + options.connector() + ".Source")
            .version(1)
            .field("version", Schema.STRING_SCHEMA)
            .field("connector", Schema.STRING_SCHEMA)
            .field("name", Schema.STRING_SCHEMA)
            .field("ts_ms", Schema.INT64_SCHEMA)
            .field("snapshot", Schema.OPTIONAL_STRING_SCHEMA)
            .field("db", Schema.STRING_SCHEMA)
            .field("sequence", Schema.OPTIONAL_STRING_SCHEMA)
            .field("ts_us", Schema.OPTIONAL_INT64_SCHEMA)
            .field("ts_ns", Schema.OPTIONAL_INT64_SCHEMA)
            .field("schema", Schema.STRING_SCHEMA)
            .field("table", Schema.STRING_SCHEMA)
            .field("txId", Schema.OPTIONAL_INT64_SCHEMA)
            .field("lsn", Schema.OPTIONAL_INT64_SCHEMA)
            .field("position", Schema.OPTIONAL_STRING_SCHEMA)
            .build();
  }

  Schema schema() {
    return schema;
  }

  /** The next block of a transaction. A snapshot counts as one, at the position of its rows. */
  Struct next(Entry.Begin of, String schemaName, String table, boolean snapshot) {
    if (!of.equals(transaction)) {
      transaction = of;
      position = of.position().toString();
      ordinal = 0;
    }
    Position end = of.position();
    // A snapshot's row sorts after every change of the transaction that ends at its position.
    long rank = snapshot ? Long.MAX_VALUE : ordinal++;
    return new Struct(schema)
        .put("version", Release.VERSION)
        .put("connector", options.connector())
        .put("name", options.topicPrefix())
        .put("ts_ms", of.micros() / 1000)
        .put("snapshot", Boolean.toString(snapshot))
        .put("db", options.database())
        .put("sequence", "[\"" + end.major() + "\",\"" + rank + "\"]")
        .put("ts_us", of.micros())
        .put("ts_ns", of.micros() * 1000)
        .put("schema", schemaName)
        .put("table", table)
        .put("txId", of.transaction() == 0 ? null : of.transaction())
        .put("lsn", end.major())
        .put("position", position);
  }

  /** The transaction will be read again from its start. */
  void rewind() {
    transaction = null;
  }
}
