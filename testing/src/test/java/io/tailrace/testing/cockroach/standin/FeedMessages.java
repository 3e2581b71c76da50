package io.tailrace.testing.cockroach.standin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes the rows of one feed: table, key and value. */
final class FeedMessages {
  private final Cluster cluster;
  private final String database;
  private final Map<Table, Shape> atCursor;
  private final Set<String> options;
  private final Values values;

  FeedMessages(Cluster cluster, String database, Map<Table, Shape> atCursor, Set<String> options) {
    this.cluster = cluster;
    this.database = database;
    this.atCursor = atCursor;
    this.options = options;
    String jsonNull =
        options.contains(FeedStatement.JSON_NULL_OPTION)
            ? "{\"__crdb_json_null__\": true}"
            : "null";
    values = new Values(cluster.has(Quirk.ODD_NUMBERS), ZoneOffset.UTC, jsonNull);
  }

  List<@Nullable String> resolved(BigDecimal time) {
    return Arrays.asList(null, null, bytea("{\"resolved\":\"" + time.toPlainString() + "\"}"));
  }

  List<@Nullable String> change(Event.Write write) {
    StringJoiner value = new StringJoiner(", ", "{", "}");
    value.add("\"after\": " + row(write.shape(), write.after()));
    if (options.contains("diff")) {
      value.add("\"before\": " + row(write.shape(), write.before()));
    }
    value.add("\"updated\": \"" + write.time().toPlainString() + '"');
    return Arrays.asList(topic(write), bytea(key(write)), bytea(value.toString()));
  }

  private String topic(Event.Write write) {
    Shape named =
        cluster.has(Quirk.TOPIC_FOLLOWS_RENAME)
            ? write.shape()
            : atCursor.getOrDefault(write.table(), write.shape());
    if (!options.contains("full_table_name")) {
      return named.name();
    }
    return Stream.of(database, named.schema(), named.name())
        .map(
            part ->
                cluster.has(Quirk.QUOTED_TOPICS) && !part.matches("[a-z_][a-z0-9_]*")
                    ? '"' + part.replace("\"", "\"\"") + '"'
                    : part)
        .collect(Collectors.joining("."));
  }

  private String key(Event.Write write) {
    boolean respell = write.after() == null && cluster.has(Quirk.KEYS_RESPELLED);
    StringJoiner key = new StringJoiner(", ", "[", "]");
    for (Column column : write.shape().keyColumns()) {
      String value = write.key().get(column.id());
      key.add(
          respell && column.family().equals("DECIMAL")
              ? new BigDecimal(value).stripTrailingZeros().toString()
              : values.json(column, value));
    }
    return key.toString();
  }

  /** Fields come sorted by name, as in any JSONB object. */
  private String row(Shape shape, @Nullable Map<Integer, String> row) {
    if (row == null) {
      return "null";
    }
    Map<String, String> fields = new TreeMap<>();
    for (Column column : shape.columns()) {
      if (column.kind() != Column.Kind.VIRTUAL
          && (column.kind() != Column.Kind.SHARD || cluster.has(Quirk.SHARD_IN_ROW))) {
        fields.put(column.name(), values.json(column, row.get(column.id())));
      }
    }
    return fields.entrySet().stream()
        .map(field -> Values.quoted(field.getKey()) + ": " + field.getValue())
        .collect(Collectors.joining(", ", "{", "}"));
  }

  private static String bytea(String json) {
    return "\\x" + HexFormat.of().formatHex(json.getBytes(UTF_8));
  }
}
