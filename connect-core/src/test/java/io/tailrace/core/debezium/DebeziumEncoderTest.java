package io.tailrace.core.debezium;

import static io.tailrace.core.model.Change.Operation.DELETE;
import static io.tailrace.core.model.Change.Operation.DELETE_IF_PRESENT;
import static io.tailrace.core.model.Change.Operation.INSERT;
import static io.tailrace.core.model.Change.Operation.UPDATE;
import static io.tailrace.core.model.Change.Operation.UPSERT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.log.Entry;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.TransactionContext;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class DebeziumEncoderTest {
  private static final Table TABLE =
      Table.plain(
          "1",
          "public",
          "t",
          List.of(
              new Table.Column(1, "id", "numeric(5,0)", true),
              new Table.Column(2, "note", "text", false),
              new Table.Column(3, "ratio", "real", false)),
          List.of("id"),
          "f");
  private static final Layout T = TABLE.layout();

  private final List<SourceRecord> sent = new ArrayList<>();
  private final List<String> endings = new ArrayList<>();
  private DebeziumEncoder encoder = encoder(true, false, null);

  @Test
  void changesBecomeEventsAndAKeyChangeADeleteAndACreate() {
    transaction(
        2,
        write(INSERT, "1\ta\t1"),
        write(UPSERT, "1\tb\t1"),
        new Entry.Write(new Change(UPDATE, T, new Row("2\tb\t1", 3), new Row("1\t\\U\t\\U", 3))),
        write(DELETE_IF_PRESENT, "2\t\\U\t\\U"),
        new Entry.Truncate(List.of(T)));
    assertThat(events())
        .containsExactly("c 1", "u 1", "d 1", "tombstone 1", "c 2", "d 2", "tombstone 2", "t");
    assertThat(sent).extracting(SourceRecord::topic).containsOnly("shop.public.t");
    assertThat(sent.get(2).headers()).extracting(Header::key).containsExactly("__debezium.newkey");
    assertThat(sent.get(4).headers()).extracting(Header::key).containsExactly("__debezium.oldkey");
    assertThat(value(5).getStruct("before")).hasToString("Struct{id=2}");
    assertThat(value(0).getStruct("source").toString())
        .contains(
            "connector=postgresql", "name=shop", "db=db", "schema=public", "table=t", "lsn=2");
  }

  @Test
  void unchangedAndInexactValuesAreNamed() {
    transaction(2, write(UPDATE, "1\t\\U\tNaN"));
    assertThat(value(0).getStruct("after"))
        .hasToString("Struct{id=1,note=" + DebeziumNames.PLACEHOLDER + "}");
    assertThat(value(0).get("unchanged")).isEqualTo(List.of("note"));
    assertThat(value(0).get("exact")).isEqualTo(Map.of("after.ratio", "NaN"));
    assertThatThrownBy(() -> transaction(3, write(INSERT, "NaN\ta\t1")))
        .hasMessageContainingAll("public.t.id", "output.format=log");
  }

  @Test
  void aKeyMayBeSentInexactlyOnlyAsAnEqualOne() {
    transaction(2, keyedBy("interval", "1 day"), keyedBy("bit varying", "101"));
    assertThat(sent).hasSize(2);
    assertThatThrownBy(() -> transaction(3, keyedBy("bit varying", "001")))
        .hasMessageContainingAll("public.k.id", "(001)");
    assertThatThrownBy(() -> transaction(4, keyedBy("bit varying[]", "{1,001}")))
        .hasMessageContaining("public.k.id");
  }

  @Test
  void aCopyIsReadEventsAfterATruncateIfAsked() {
    encoder = encoder(false, true, null);
    encoder.write(new Entry.SnapshotBegin(TABLE, Position.counter(1)));
    encoder.write(new Entry.SnapshotRows(T, "1\ta\t1\n2\tb\t2\n"));
    transaction(2, write(DELETE, "2\t\\U\t\\U"));
    assertThat(events()).containsExactly("t", "r 1", "r 2", "d 2");
  }

  @Test
  void whatRemovesARowIsSentEvenWhenACopyIsComing() {
    Row old = new Row("1\t\\U\t\\U", 3);
    Change delete = Change.of(DELETE, T, old);
    Change insert = Change.of(INSERT, T, new Row("1\ta\t1", 3));
    Change move = new Change(UPDATE, T, new Row("2\ta\t1", 3), old);
    assertThat(despiteCopy(List.of(delete, insert, move)))
        .containsExactly(new Entry.Write(delete), new Entry.Write(delete));
  }

  @Test
  void aCopyBringsNoRowBackThatWasRemovedMeanwhile() {
    List<Change> changes =
        List.of(
            Change.of(UPDATE, T, new Row("2\t\\U\t1", 3)),
            Change.of(DELETE, T, new Row("2\t\\U\t\\U", 3)),
            Change.of(DELETE, T, new Row("3\t\\U\t\\U", 3)),
            Change.of(INSERT, T, new Row("3\tagain\t1", 3)),
            new Change(UPDATE, T, new Row("5\ta\t1", 3), new Row("4\t\\U\t\\U", 3)),
            Change.of(DELETE, T, new Row("5\t\\U\t\\U", 3)));
    encoder = encoder(false, false, null);
    encoder.write(new Entry.SnapshotBegin(TABLE, Position.counter(1)));
    transaction(2, despiteCopy(changes));
    assertThat(events()).containsExactly("d 2", "d 3", "d 4", "d 5");

    sent.clear();
    encoder.write(new Entry.SnapshotRows(T, "1\ta\t1\n2\ta\t1\n3\ta\t1\n4\ta\t1\n"));
    Entry.Begin held = new Entry.Begin(Position.counter(2), 0, 0);
    changes.forEach(change -> encoder.write(new Entry.BackfillWrite(change, held)));
    transaction(3);
    assertThat(events()).containsExactly("r 1", "r 3", "d 3", "c 3");
  }

  /** A rewrite can give a removed key to another row, without a change in the stream. */
  @Test
  void aSnapshotIgnoresTheRemovalsBeforeItsPosition() {
    encoder = encoder(false, false, null);
    transaction(2, despiteCopy(List.of(Change.of(DELETE, T, new Row("1\t\\U\t\\U", 3)))));
    encoder.write(new Entry.SnapshotBegin(TABLE, Position.counter(2)));
    encoder.write(new Entry.SnapshotRows(T, "1\ta\t1\n"));
    transaction(4);
    assertThat(events()).containsExactly("d 1", "r 1");
  }

  @Test
  void onlyTheLastRecordOfAUnitCarriesItsOffset() {
    transaction(2, write(INSERT, "1\ta\t1"), write(DELETE, "1\t\\U\t\\U"));
    transaction(3);
    assertThat(sent)
        .extracting(record -> record.topic() + " " + record.sourceOffset().get("position"))
        .containsExactly(
            "shop.public.t 1", "shop.public.t 1", "shop.public.t 2", "__debezium-heartbeat.shop 3");
  }

  @Test
  void anInterruptedTransactionIsDroppedOrAborted() {
    encoder = encoder(true, false, new Endings());
    encoder.write(new Entry.Begin(Position.counter(2), 0, 0));
    encoder.write(write(INSERT, "1\ta\t1"));
    encoder.abort();
    assertThat(sent).isEmpty();

    encoder.write(new Entry.Begin(Position.counter(2), 0, 0));
    encoder.write(write(INSERT, "1\t" + "a".repeat(3 << 20) + "\t1"));
    encoder.write(write(INSERT, "2\ta\t1"));
    encoder.abort();
    transaction(2, write(INSERT, "3\ta\t1"));
    assertThat(events()).containsExactly("c 1", "heartbeat", "c 3", "heartbeat");
    assertThat(endings).containsExactly("abort at 1", "commit at 2");
  }

  @Test
  void schemaChangesGoToTheTopicOfThePrefix() {
    Table renamed = Table.plain("1", "public", "u", TABLE.columns(), TABLE.key(), "f");
    transaction(
        2, new Entry.Describe(List.of(TABLE, TABLE, renamed, new Description.Dropped("1"))));
    assertThat(sent).extracting(SourceRecord::topic).containsOnly("shop");
    assertThat(sent)
        .extracting(
            record -> ((Struct) record.value()).<Struct>getArray("tableChanges").get(0).get("type"))
        .containsExactly("CREATE", "ALTER", "DROP");
  }

  @Test
  void tablesWhoseNamesKafkaRefusesDoNotShareATopic() {
    DebeziumOptions options = options(true, false);
    assertThat(List.of("a b", "a?b", "a_b", "é".repeat(300)))
        .map(table -> options.tableTopic("public", table))
        .doesNotHaveDuplicates()
        .allMatch(topic -> topic.matches("[\\w.-]{1,249}"));
  }

  private final class Endings implements TransactionContext {
    @Override
    public void commitTransaction() {
      throw new AssertionError("A poll is no boundary");
    }

    @Override
    public void commitTransaction(SourceRecord record) {
      endings.add("commit at " + record.sourceOffset().get("position"));
    }

    @Override
    public void abortTransaction() {
      throw new AssertionError("A poll is no boundary");
    }

    @Override
    public void abortTransaction(SourceRecord record) {
      endings.add("abort at " + record.sourceOffset().get("position"));
    }
  }

  /** An encoder that has sent the heartbeat of position 1. */
  private DebeziumEncoder encoder(
      boolean tombstones, boolean truncates, @Nullable TransactionContext transactions) {
    DebeziumEncoder made =
        new DebeziumEncoder(
            options(tombstones, truncates),
            InstantSource.system(),
            (record, weight) -> sent.add(record),
            transactions);
    made.checkpoint(offset(1));
    made.flush();
    sent.clear();
    endings.clear();
    return made;
  }

  private static DebeziumOptions options(boolean tombstones, boolean truncates) {
    return new DebeziumOptions("shop", "postgresql", "db", tombstones, truncates);
  }

  private void transaction(long position, Entry... entries) {
    encoder.write(new Entry.Begin(Position.counter(position), 0, 0));
    List.of(entries).forEach(encoder::write);
    encoder.write(new Entry.Commit());
    encoder.checkpoint(offset(position));
    encoder.flush();
  }

  /** For the transaction that ends at position 2. */
  private Entry[] despiteCopy(List<Change> changes) {
    return changes.stream()
        .flatMap(
            change -> encoder.duringSnapshot(new Entry.Write(change), Position.counter(2)).stream())
        .toArray(Entry[]::new);
  }

  private List<String> events() {
    return sent.stream().map(DebeziumEncoderTest::event).toList();
  }

  private static String event(SourceRecord record) {
    if (record.topic().startsWith("__debezium-heartbeat")) {
      return "heartbeat";
    }
    return (record.value() instanceof Struct value ? value.get("op") : "tombstone")
        + (record.key() instanceof Struct key ? " " + key.get("id") : "");
  }

  private Struct value(int index) {
    return (Struct) sent.get(index).value();
  }

  private static Entry write(Change.Operation operation, String row) {
    return new Entry.Write(Change.of(operation, T, new Row(row, 3)));
  }

  private static Entry keyedBy(String type, String value) {
    List<Layout.Field> fields = List.of(new Layout.Field("id", type));
    Layout layout = new Layout("2", "public", "k", fields, List.of("id"), false);
    return new Entry.Write(Change.of(INSERT, layout, Row.of(value)));
  }

  private static SourceOffset offset(long position) {
    return new SourceOffset("e", "l", Position.counter(position), null, Map.of(), Map.of());
  }
}
