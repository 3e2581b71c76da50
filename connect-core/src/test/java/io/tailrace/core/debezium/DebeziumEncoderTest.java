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
import io.tailrace.core.spool.Spool;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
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
  private static final Table KEYLESS =
      Table.plain("1", "public", "t", TABLE.columns(), List.of(), "f");

  private final Spool spool = new Spool(Path.of(System.getProperty("java.io.tmpdir")), 1L << 30);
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
    encoder.write(new Entry.SnapshotBegin(TABLE, Position.counter(1), "s"));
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
    assertThat(
            Stream.of(delete, insert, move)
                .flatMap(change -> encoder.beforeSnapshot(new Entry.Write(change)).stream()))
        .containsExactly(new Entry.Write(delete), new Entry.Write(delete));
  }

  @Test
  void aResumedCopySendsOnlyWholeRowsAndNumbersThemAfterEarlierChanges() {
    encoder = encoder(false, false, null);
    Row partial = new Row("2\t\\U\t1", 3);
    encoder.write(new Entry.Begin(Position.counter(2), 0, 0));
    encoder.write(
        new Entry.IncompleteWrite(new Change(UPDATE, T, partial, new Row("1\t\\U\t\\U", 3))));
    encoder.write(new Entry.IncompleteWrite(Change.of(UPDATE, T, partial)));
    encoder.write(new Entry.Commit());
    encoder.write(new Entry.Reread(T, new Row("2\tlong\t1", 3)));
    encoder.write(new Entry.SnapshotRows(T, "3\ta\t1\n"));
    transaction(3);
    assertThat(events()).containsExactly("d 1", "u 2", "r 3");
    assertThat(value(1).getStruct("after").get("note")).isEqualTo("long");
    assertThat(List.of(0, 1, 2))
        .map(index -> value(index).getStruct("source").getString("sequence").replace("\"", ""))
        .containsExactly("[2,0]", "[2,1]", "[2," + Long.MAX_VALUE + "]");
  }

  @Test
  void changesOfAKeylessTableFollowItsRowsIfTheyLieAfterThem() {
    encoder = encoder(false, false, new Endings());
    encoder.write(backfill(2, "before the position"));
    for (int i = 0; i < 3; i++) {
      encoder.write(backfill(3, "x".repeat(3 << 20)));
    }
    encoder.write(new Entry.SnapshotBegin(KEYLESS, Position.counter(2), null));
    encoder.write(new Entry.SnapshotRows(KEYLESS.layout(), "1\ta\t1\n"));
    transaction(4);
    assertThat(events()).containsExactly("r", "heartbeat");
    assertThat(spool.bytesOnDisk()).isPositive();

    sent.clear();
    encoder.write(new Entry.SnapshotEnd(List.of(KEYLESS), Position.counter(4)));
    transaction(5);
    assertThat(events()).filteredOn("c"::equals).hasSize(3);
    assertThat(endings).endsWith("commit at 4", "commit at 4", "commit at 5");
    assertThat(spool.bytesOnDisk()).isZero();
  }

  @Test
  void bufferedChangesAreFreedWhenNoSnapshotNeedsThem() {
    List<Runnable> causes =
        List.of(
            () -> encoder.write(new Entry.Stale("1")),
            () -> transaction(3, new Entry.Describe(List.of(new Description.Dropped("1")))),
            () -> encoder.write(new Entry.SnapshotBegin(TABLE, Position.counter(3), "s")),
            encoder::close);
    for (Runnable cause : causes) {
      encoder.write(backfill(2, "x".repeat(9 << 20)));
      assertThat(spool.bytesOnDisk()).isPositive();
      cause.run();
      assertThat(spool.bytesOnDisk()).isZero();
    }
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
            transactions,
            spool);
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

  private static Entry backfill(long position, String note) {
    return new Entry.BackfillWrite(
        Change.of(INSERT, KEYLESS.layout(), Row.of("1", note, "1")),
        new Entry.Begin(Position.counter(position), 0, 0));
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
    return new SourceOffset(
        "e", "l", Position.counter(position), Map.of(), Map.of(), false, Map.of());
  }
}
