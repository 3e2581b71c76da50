package io.tailrace.testing.source;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** A consumer of Debezium's format, which keeps the last row of each key. */
public final class Downstream implements Consumer<SourceRecord> {
  /** What makes a source write that format, so that a new copy also removes rows. */
  public static final Map<String, String> TRUNCATING =
      Map.of("output.format", "debezium", "truncate.before.copy", "true");

  private final JsonConverter converter = new JsonConverter();
  private final Map<String, Map<Object, Struct>> tables = new HashMap<>();
  private final Set<String> origins = new HashSet<>();

  public Downstream() {
    converter.configure(Map.of(), false);
  }

  @Override
  public void accept(SourceRecord record) {
    // Throws for a value that does not fit its schema, as it would in a worker.
    converter.fromConnectData(record.topic(), record.keySchema(), record.key());
    converter.fromConnectData(record.topic(), record.valueSchema(), record.value());
    if (!(record.value() instanceof Struct event) || event.schema().field("op") == null) {
      return;
    }
    Struct source = event.getStruct("source");
    origins.add(source.getString("connector") + ' ' + source.getString("db"));
    Map<Object, Struct> rows =
        tables.computeIfAbsent(source.getString("table"), table -> new HashMap<>());
    switch (event.getString("op")) {
      case "t" -> rows.clear();
      case "d" -> rows.remove(record.key());
      default -> rows.put(record.key(), rowAfter(event, rows.get(record.key())));
    }
  }

  /** With the values that the event leaves unchanged, which must be at hand. */
  private static Struct rowAfter(Struct event, @Nullable Struct earlier) {
    Struct sent = event.getStruct("after");
    List<String> unchanged = event.getArray("unchanged");
    if (unchanged == null) {
      return sent;
    }
    Struct known = requireNonNull(earlier, "an event leaves values of an unknown row unchanged");
    Struct row = new Struct(sent.schema());
    for (Field field : sent.schema().fields()) {
      row.put(field, (unchanged.contains(field.name()) ? known : sent).get(field.name()));
    }
    return row;
  }

  /** The table's rows in the order of their text, each as its values joined by {@code |}. */
  public List<String> rows(String table) {
    return tables.getOrDefault(table, Map.of()).values().stream()
        .map(
            row ->
                row.schema().fields().stream()
                    .map(field -> String.valueOf(row.get(field)))
                    .collect(Collectors.joining("|")))
        .sorted()
        .toList();
  }

  /** Takes the task's records until the table has these rows. */
  public void await(LocalTask task, String table, String... rows) {
    task.onRecord(this);
    task.pollUntilAsserted(() -> assertThat(rows(table)).containsExactly(rows));
  }

  /** The kind of connector and the database that the events have named. */
  public Set<String> origins() {
    return origins;
  }
}
