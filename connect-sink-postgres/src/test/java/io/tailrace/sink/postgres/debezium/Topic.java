package io.tailrace.sink.postgres.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.debezium.DebeziumEncoder;
import io.tailrace.core.debezium.DebeziumOptions;
import io.tailrace.core.log.Entry;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Position;
import io.tailrace.core.spool.Spool;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** A stand-in for one partition: numbers records, and passes them through the JSON converter. */
final class Topic {
  static final String NAME = "shop.public.t";

  private final String name;
  private final int partition;
  private final JsonConverter typed = converter(true);
  private final JsonConverter bare = converter(false);
  private long offset;
  long time = 1000;

  Topic(int partition) {
    this(NAME, partition);
  }

  Topic(String name, int partition) {
    this.name = name;
    this.partition = partition;
  }

  /** What our encoder makes of the changes, with schemas. */
  List<SinkRecord> encode(Change... changes) {
    return encode(Stream.of(changes).<Entry>map(Entry.Write::new).toList());
  }

  List<SinkRecord> encode(List<Entry> entries) {
    List<SinkRecord> records = new ArrayList<>();
    DebeziumEncoder encoder =
        new DebeziumEncoder(
            new DebeziumOptions("shop", "postgresql", "shop", true, false),
            InstantSource.system(),
            (record, weight) -> records.add(convert(record)),
            null,
            new Spool(Path.of("."), 0));
    SourceOffset at =
        new SourceOffset("e", "l", Position.address(16), Map.of(), Map.of(), false, Map.of());
    encoder.checkpoint(at);
    encoder.write(new Entry.Begin(at.position(), 0, 0));
    entries.forEach(encoder::write);
    encoder.checkpoint(at);
    encoder.flush();
    return records;
  }

  /** An envelope without a schema, in JSON with single quotes. */
  SinkRecord event(@Nullable String key, String op, String before, String after) {
    return json(
        key,
        "{'op':'%s','before':%s,'after':%s,'source':{'db':'shop','schema':'public','table':'t'}}"
            .formatted(op, before, after));
  }

  /** An insert of a row that has a schema, with a key of one field. */
  SinkRecord insert(Struct row, String key) {
    Object value = row.schema().field(key) == null ? 0 : row.get(key);
    Map<String, String> source = Map.of("schema", "public", "table", "t");
    return record(
        new SchemaAndValue(null, Map.of(key, value)),
        new SchemaAndValue(null, Map.of("op", "c", "after", row, "source", source)));
  }

  SinkRecord json(@Nullable String key, @Nullable String value) {
    return record(parse(key), parse(value));
  }

  private SchemaAndValue parse(@Nullable String json) {
    return bare.toConnectData(NAME, json == null ? null : json.replace('\'', '"').getBytes(UTF_8));
  }

  private SinkRecord convert(SourceRecord sent) {
    return record(
        typed.toConnectData(NAME, typed.fromConnectData(NAME, sent.keySchema(), sent.key())),
        typed.toConnectData(NAME, typed.fromConnectData(NAME, sent.valueSchema(), sent.value())));
  }

  private SinkRecord record(SchemaAndValue key, SchemaAndValue value) {
    return new SinkRecord(
        name,
        partition,
        key.schema(),
        key.value(),
        value.schema(),
        value.value(),
        offset++,
        time++,
        TimestampType.CREATE_TIME);
  }

  private static JsonConverter converter(boolean schemas) {
    JsonConverter converter = new JsonConverter();
    converter.configure(Map.of("schemas.enable", schemas), false);
    return converter;
  }
}
