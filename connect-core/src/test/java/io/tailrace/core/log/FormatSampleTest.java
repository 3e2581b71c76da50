package io.tailrace.core.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Json;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.Test;

/** The sample is what release 0.1.0 wrote. Never edit it; a new format gets one of its own. */
class FormatSampleTest {
  @Test
  void everyKindOfEntryInFormatOneIsRead() throws IOException {
    JsonConverter converter = new JsonConverter();
    converter.configure(Map.of("schemas.enable", false), false);
    EntryReader reader = new EntryReader();
    List<Entry> entries = new ArrayList<>();
    for (String record : Files.readAllLines(Path.of("src/test/resources/frames-1.jsonl"))) {
      reader.add(Frame.from(converter.toConnectData("t", record.getBytes(UTF_8)).value()).body());
      for (Entry entry = reader.next(); entry != null; entry = reader.next()) {
        entries.add(entry);
      }
    }

    assertThat(entries).isEqualTo(sample());
  }

  static List<Entry> sample() {
    Table table =
        Table.plain(
            "16385",
            "public",
            "notes",
            List.of(
                new Table.Column(1, "id", "integer", true),
                new Table.Column(2, "body", "text", false)),
            List.of("id"),
            "a1");
    Layout layout = table.layout();
    Position position = Position.parse("0/20");
    Entry.Begin transaction = new Entry.Begin(position, 1_700_000_000_000_000L, 741);
    Row key = new Row("1\t\\U", 2);
    return List.of(
        new Entry.Start(
            "e1",
            "7001:2",
            Map.of("7001:1", Position.parse("0/8")),
            Position.parse("0/10"),
            List.of("16390"),
            null,
            Map.of()),
        new Entry.Describe(
            List.of(
                table,
                new Description.Other(
                    "t1", "type", Json.read("{\"labels\":[\"a\"]}", JsonNode.class)),
                new Description.Dropped("16399"))),
        new Entry.Keep(table, true),
        new Entry.Stale("16385"),
        new Entry.SnapshotBegin(table, Position.counter(42), null),
        new Entry.SnapshotRows(layout, "1\ta\\tb\n2\t\\N\n"),
        new Entry.BackfillReshape(table),
        new Entry.BackfillWrite(
            Change.of(Change.Operation.DELETE_IF_PRESENT, layout, key), transaction),
        new Entry.SnapshotEnd(List.of(table), Position.clock(1_700_000_000_123_456_789L, 1)),
        transaction,
        new Entry.Create("16385"),
        new Entry.Write(Change.of(Change.Operation.INSERT, layout, Row.of("1", "é\n😀\\"))),
        new Entry.Write(new Change(Change.Operation.UPDATE, layout, new Row("2\t\\U", 2), key)),
        new Entry.Write(Change.of(Change.Operation.UPSERT, layout, Row.of("3", null))),
        new Entry.Write(Change.of(Change.Operation.DELETE, layout, key)),
        new Entry.Truncate(List.of(layout)),
        new Entry.Commit(),
        new Entry.SchemaConfirmed("16385"));
  }
}
