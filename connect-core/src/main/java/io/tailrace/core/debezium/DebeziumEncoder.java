package io.tailrace.core.debezium;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Encoder;
import io.tailrace.core.log.Entry;
import io.tailrace.core.log.EntryVisitor;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Change.Operation;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.header.Headers;
import org.apache.kafka.connect.source.TransactionContext;
import org.jspecify.annotations.Nullable;

/** Turns one run's entries into change events, on a topic per table. */
public final class DebeziumEncoder implements Encoder {
  /** What a value's object adds to its text in memory. */
  private static final int VALUE_WEIGHT = 40;

  private final DebeziumOptions options;
  private final InstantSource clock;
  private final SourceBlockFactory sources;
  private final SchemaChangeEvents schemaChanges;
  private final EventDispatcher dispatcher;
  private final Map<String, TableEventFormat> formats = new HashMap<>();
  private final Map<String, Entry.Begin> copies = new HashMap<>();

  /** The copies that have sent no row yet, of tables whose rows no key would overwrite. */
  private final Set<String> unmarked = new HashSet<>();

  private final Visitor visitor = new Visitor();
  private final DeletedKeyTracker removed = new DeletedKeyTracker();
  private Entry.@Nullable Begin unit;
  private @Nullable Position position;

  /**
   * Starts a run.
   *
   * @param transactions null unless the connector is to end Kafka's transactions
   */
  public DebeziumEncoder(
      DebeziumOptions options,
      InstantSource clock,
      Output out,
      @Nullable TransactionContext transactions) {
    this.options = options;
    this.clock = clock;
    this.sources = new SourceBlockFactory(options);
    this.schemaChanges = new SchemaChangeEvents(options, sources);
    this.dispatcher = new EventDispatcher(options, clock, out, transactions);
  }

  @Override
  public void declareTables(List<Table> tables) {
    schemaChanges.declareTables(tables);
  }

  @Override
  public void write(Entry entry) {
    visitor.visit(entry);
  }

  /** The copy only adds rows downstream, so whatever removes one is still needed. */
  @Override
  public Optional<Entry> duringSnapshot(Entry entry, Position at) {
    if (!(entry instanceof Entry.Write write)) {
      return Optional.of(entry);
    }
    Change change = write.change();
    if (change.layout().key().isEmpty()) {
      return Optional.empty();
    }
    TableEventFormat table = format(change.layout());
    if (!deletes(change)) {
      removed.remove(table, rowOf(change));
    }
    Optional<Change> removal = removal(change);
    removal.ifPresent(delete -> removed.add(table, delete.row(), at));
    return removal.map(Entry.Write::new);
  }

  /** The delete that a change is, or that it begins with if it changes the key. */
  private Optional<Change> removal(Change change) {
    if (deletes(change)) {
      return Optional.of(change);
    }
    return Optional.ofNullable(change.before())
        .filter(before -> format(change.layout()).changesKey(before, rowOf(change)))
        .map(before -> Change.of(Operation.DELETE, change.layout(), before));
  }

  @Override
  public void checkpoint(SourceOffset offset) {
    position = offset.position();
    dispatcher.checkpoint(offset);
  }

  @Override
  public void abort() {
    unit = null;
    sources.rewind();
    schemaChanges.rewind();
    dispatcher.abort();
  }

  @Override
  public void flush() {
    dispatcher.flush();
  }

  private void change(Change change, Entry.Begin in) {
    TableEventFormat table = format(change.layout());
    Row before = change.before();
    Row row = rowOf(change);
    switch (change.operation()) {
      case INSERT -> emit(table, "c", null, row, in, null);
      case DELETE, DELETE_IF_PRESENT -> delete(table, row, in, null);
      case UPDATE, UPSERT -> {
        if (before != null && table.changesKey(before, row)) {
          delete(table, before, in, header(DebeziumNames.NEW_KEY, table.key(row)));
          emit(table, "c", null, row, in, header("__debezium.oldkey", table.key(before)));
        } else {
          emit(table, "u", before, row, in, null);
        }
      }
    }
  }

  private void delete(TableEventFormat table, Row row, Entry.Begin in, @Nullable Headers headers) {
    PendingRecord delete = emit(table, "d", row, null, in, headers);
    if (options.tombstones() && delete.key() != null) {
      dispatcher.add(
          new PendingRecord(
              table.topic(), delete.key(), null, headers == null ? null : headers.duplicate(), 0));
    }
  }

  private void truncate(Layout layout, Entry.Begin in) {
    emit(format(layout), "t", null, null, in, null);
  }

  private void beginCopy(Entry.SnapshotBegin begin) {
    Entry.Begin snapshot = new Entry.Begin(begin.position(), now(), 0);
    copies.put(begin.table().id(), snapshot);
    if (begin.table().key().isEmpty()) {
      unmarked.add(begin.table().id());
    }
    removed.forgetUpTo(begin.table().id(), begin.position());
    if (options.truncateBeforeCopy()) {
      truncate(begin.table().layout(), snapshot);
    }
  }

  private void copy(Entry.SnapshotRows rows) {
    TableEventFormat table = format(rows.layout());
    Entry.Begin snapshot = requireNonNull(copies.get(rows.layout().table()));
    int width = rows.layout().fields().size();
    List<Row> present =
        rows.text()
            .lines()
            .map(line -> new Row(line, width))
            .filter(row -> !removed.contains(table, row))
            .toList();
    if (!present.isEmpty()) {
      dispatcher.noteSnapshotRows(table.topic());
    }
    present.forEach(row -> emit(table, "r", null, row, snapshot, null));
  }

  private void catchUp(Change held, Entry.Begin in) {
    TableEventFormat table = format(held.layout());
    if (removed.contains(table, rowOf(held))) {
      removal(held)
          .filter(delete -> !removed.contains(table, delete.row()))
          .ifPresent(delete -> change(delete, in));
    } else {
      change(held, in);
    }
  }

  private void forgetCopy(String table) {
    copies.remove(table);
    unmarked.remove(table);
    removed.forget(table);
  }

  private void describe(Description description) {
    schemaChanges.describe(description, unitOrNow()).ifPresent(dispatcher::add);
    if (description instanceof Description.Dropped) {
      formats.remove(description.id());
      forgetCopy(description.id());
    }
  }

  private PendingRecord emit(
      TableEventFormat table,
      String op,
      @Nullable Row before,
      @Nullable Row after,
      Entry.Begin in,
      @Nullable Headers headers) {
    Layout layout = table.layout();
    Row keyed = after == null ? before : after;
    Struct source = sources.next(in, layout.schema(), layout.name(), op.equals("r"));
    if (op.equals("r") && unmarked.remove(layout.table())) {
      source.put("snapshot", DebeziumNames.FIRST_ROW);
    }
    PendingRecord event =
        new PendingRecord(
            table.topic(),
            keyed == null ? null : table.key(keyed),
            table.envelope(op, before, after, source, now()),
            headers,
            weight(before) + weight(after));
    dispatcher.add(event);
    return event;
  }

  private TableEventFormat format(Layout layout) {
    TableEventFormat format = formats.get(layout.table());
    if (format == null || !format.layout().equals(layout)) {
      format =
          new TableEventFormat(
              layout, options.tableTopic(layout.schema(), layout.name()), sources.schema());
      formats.put(layout.table(), format);
    }
    return format;
  }

  private Entry.Begin unitOrNow() {
    return unit != null ? unit : new Entry.Begin(requireNonNull(position), now(), 0);
  }

  private long now() {
    Instant now = clock.instant();
    return now.getEpochSecond() * 1_000_000 + now.getNano() / 1000;
  }

  private static Row rowOf(Change change) {
    return change.before() == null ? change.row() : change.row().over(change.before());
  }

  private static boolean deletes(Change change) {
    return change.operation() == Operation.DELETE
        || change.operation() == Operation.DELETE_IF_PRESENT;
  }

  private static Headers header(String name, @Nullable Struct key) {
    return new ConnectHeaders().addStruct(name, key);
  }

  private static int weight(@Nullable Row row) {
    return row == null ? 0 : row.text().length() + row.width() * VALUE_WEIGHT;
  }

  private final class Visitor implements EntryVisitor<RuntimeException> {
    @Override
    public void onStart(Entry.Start entry) {
      schemaChanges.markAnnounced(entry.finished());
    }

    @Override
    public void onBegin(Entry.Begin entry) {
      unit = entry;
    }

    @Override
    public void onCommit(Entry.Commit entry) {
      unit = null;
    }

    @Override
    public void onWrite(Entry.Write entry) {
      change(entry.change(), requireNonNull(unit));
    }

    @Override
    public void onTruncate(Entry.Truncate entry) {
      entry.tables().forEach(layout -> truncate(layout, unitOrNow()));
    }

    @Override
    public void onDescribe(Entry.Describe entry) {
      entry.descriptions().forEach(DebeziumEncoder.this::describe);
    }

    @Override
    public void onStale(Entry.Stale entry) {
      forgetCopy(entry.table());
    }

    @Override
    public void onSnapshotBegin(Entry.SnapshotBegin entry) {
      beginCopy(entry);
    }

    @Override
    public void onSnapshotRows(Entry.SnapshotRows entry) {
      copy(entry);
    }

    @Override
    public void onBackfillWrite(Entry.BackfillWrite entry) {
      catchUp(entry.change(), entry.transaction());
    }

    @Override
    public void onSnapshotEnd(Entry.SnapshotEnd entry) {
      entry.tables().forEach(table -> forgetCopy(table.id()));
    }

    // The rest only steers the table states of a sink that follows a log.

    @Override
    public void onCreate(Entry.Create entry) {}

    @Override
    public void onKeep(Entry.Keep entry) {}

    @Override
    public void onSchemaConfirmed(Entry.SchemaConfirmed entry) {}

    @Override
    public void onBroken(Entry.Broken entry) {}

    @Override
    public void onBackfillReshape(Entry.BackfillReshape entry) {}
  }
}
