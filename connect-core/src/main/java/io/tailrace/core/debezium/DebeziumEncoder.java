package io.tailrace.core.debezium;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Encoder;
import io.tailrace.core.log.Entry;
import io.tailrace.core.log.EntryVisitor;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import io.tailrace.core.spool.Spool;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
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
public final class DebeziumEncoder implements Encoder, EntryVisitor<RuntimeException> {
  /** The bytes that a value takes in memory, beside its text. */
  private static final int VALUE_WEIGHT = 40;

  private final DebeziumOptions options;
  private final InstantSource clock;
  private final SourceBlockFactory sources;
  private final SchemaChangeEvents schemaChanges;
  private final EventDispatcher dispatcher;
  private final Map<String, TableEventFormat> formats = new HashMap<>();
  private final Spool spool;
  private final Map<String, ChangeBuffer> buffers = new HashMap<>();

  /** What stands for a transaction in the rows of each exact snapshot that is under way. */
  private final Map<String, Entry.Begin> exactSnapshots = new HashMap<>();

  /** The tables without a key whose snapshot has sent no row yet. */
  private final Set<String> awaitingFirstRow = new HashSet<>();

  private Entry.@Nullable Begin transaction;

  /** The last transaction that began, unless it was taken back. Rereads count as part of it. */
  private Entry.@Nullable Begin latest;

  private @Nullable SourceOffset checkpoint;

  /**
   * Starts a run.
   *
   * @param transactions null unless the connector is to end Kafka's transactions
   */
  public DebeziumEncoder(
      DebeziumOptions options,
      InstantSource clock,
      Output out,
      @Nullable TransactionContext transactions,
      Spool spool) {
    this.spool = spool;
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
    visit(entry);
  }

  /** A snapshot only adds rows downstream, so whatever removes one is still needed. */
  @Override
  public Optional<Entry> beforeSnapshot(Entry entry) {
    return entry instanceof Entry.Write write
        ? deleteIn(write.change()).map(Entry.Write::new)
        : Optional.of(entry);
  }

  @Override
  public boolean interleavesSnapshots() {
    return true;
  }

  @Override
  public void checkpoint(SourceOffset offset) {
    checkpoint = offset;
    dispatcher.checkpoint(offset);
  }

  @Override
  public void abort() {
    transaction = null;
    latest = null;
    sources.rewind();
    schemaChanges.rewind();
    dispatcher.abort();
  }

  @Override
  public void flush() {
    dispatcher.flush();
  }

  @Override
  public void close() {
    buffers.values().forEach(ChangeBuffer::close);
    buffers.clear();
  }

  @Override
  public void onStart(Entry.Start entry) {
    schemaChanges.markAnnounced(entry.finished());
    schemaChanges.markAnnounced(entry.resumed().keySet());
  }

  @Override
  public void onBegin(Entry.Begin entry) {
    transaction = entry;
    latest = entry;
  }

  @Override
  public void onCommit(Entry.Commit entry) {
    transaction = null;
  }

  @Override
  public void onWrite(Entry.Write entry) {
    change(entry.change(), requireNonNull(transaction));
  }

  /** The reader may lack the values that it leaves out, so the reread gives the new row. */
  @Override
  public void onIncompleteWrite(Entry.IncompleteWrite entry) {
    deleteIn(entry.change()).ifPresent(delete -> change(delete, requireNonNull(transaction)));
  }

  @Override
  public void onReread(Entry.Reread entry) {
    emit(format(entry.layout()), "u", null, entry.row(), requireNonNull(latest), null);
  }

  @Override
  public void onTruncate(Entry.Truncate entry) {
    entry.tables().forEach(layout -> truncate(layout, transactionOrNow()));
  }

  @Override
  public void onDescribe(Entry.Describe entry) {
    for (Description description : entry.descriptions()) {
      schemaChanges.describe(description, transactionOrNow()).ifPresent(dispatcher::add);
      if (description instanceof Description.Dropped) {
        formats.remove(description.id());
        forgetSnapshot(description.id());
      }
    }
  }

  @Override
  public void onStale(Entry.Stale entry) {
    forgetSnapshot(entry.table());
  }

  @Override
  public void onSnapshotBegin(Entry.SnapshotBegin entry) {
    Table table = entry.table();
    Entry.Begin snapshot = new Entry.Begin(entry.position(), now(), 0);
    if (entry.id() != null) {
      forgetSnapshot(table.id());
    } else {
      exactSnapshots.put(table.id(), snapshot);
      if (table.key().isEmpty()) {
        awaitingFirstRow.add(table.id());
      }
    }
    if (options.truncateBeforeCopy()) {
      truncate(table.layout(), snapshot);
    }
  }

  /** The rows of a resumable snapshot are no older than any change that precedes them. */
  @Override
  public void onSnapshotRows(Entry.SnapshotRows entry) {
    TableEventFormat table = format(entry.layout());
    Entry.Begin snapshot = exactSnapshots.getOrDefault(entry.layout().table(), transactionOrNow());
    int width = entry.layout().fields().size();
    if (!entry.text().isEmpty()) {
      dispatcher.noteSnapshotRows(table.topic());
    }
    entry
        .text()
        .lines()
        .forEach(line -> emit(table, "r", null, new Row(line, width), snapshot, null));
  }

  @Override
  public void onBackfillWrite(Entry.BackfillWrite entry) {
    Layout layout = entry.change().layout();
    if (layout.key().isEmpty() || exactSnapshots.containsKey(layout.table())) {
      buffers.computeIfAbsent(layout.table(), table -> new ChangeBuffer(spool)).add(entry);
    }
  }

  @Override
  public void onSnapshotEnd(Entry.SnapshotEnd entry) {
    for (Table table : entry.tables()) {
      ChangeBuffer buffer = buffers.get(table.id());
      Entry.Begin snapshot = exactSnapshots.get(table.id());
      if (buffer != null && snapshot != null) {
        buffer.drain(write -> backfill(write, snapshot.position()));
      }
      forgetSnapshot(table.id());
    }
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

  @Override
  public void onSnapshotChunk(Entry.SnapshotChunk entry) {}

  @Override
  public void onSnapshotSettled(Entry.SnapshotSettled entry) {}

  @Override
  public void onSnapshotWait(Entry.SnapshotWait entry) {}

  /**
   * A restart begins the snapshot again, so Kafka's transaction may end at any of these changes. It
   * must end in between, since all of them could take longer than it may last.
   */
  private void backfill(Entry.BackfillWrite write, Position rowsAt) {
    if (write.transaction().position().isAfter(rowsAt)) {
      dispatcher.checkpoint(requireNonNull(checkpoint));
      change(write.change(), write.transaction());
    }
  }

  /** The delete by key that a change is, or that it begins with if it changes the key. */
  private Optional<Change> deleteIn(Change change) {
    if (change.layout().key().isEmpty()) {
      return Optional.empty();
    }
    return switch (change.operation()) {
      case DELETE, DELETE_IF_PRESENT -> Optional.of(change);
      case INSERT, UPDATE, UPSERT ->
          Optional.ofNullable(change.before())
              .filter(
                  before ->
                      format(change.layout()).changesKey(before, TableEventFormat.newRow(change)))
              .map(before -> Change.of(Change.Operation.DELETE, change.layout(), before));
    };
  }

  private void change(Change change, Entry.Begin in) {
    TableEventFormat table = format(change.layout());
    Row before = change.before();
    Row row = TableEventFormat.newRow(change);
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

  private void forgetSnapshot(String table) {
    exactSnapshots.remove(table);
    awaitingFirstRow.remove(table);
    Optional.ofNullable(buffers.remove(table)).ifPresent(ChangeBuffer::close);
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
    if (op.equals("r") && awaitingFirstRow.remove(layout.table())) {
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

  private Entry.Begin transactionOrNow() {
    if (transaction != null) {
      return transaction;
    }
    // The checkpoint lags while rereads are outstanding.
    Position stored = requireNonNull(checkpoint).position();
    boolean lags = latest != null && latest.position().isAfter(stored);
    return new Entry.Begin(lags ? requireNonNull(latest).position() : stored, now(), 0);
  }

  private long now() {
    return ChronoUnit.MICROS.between(Instant.EPOCH, clock.instant());
  }

  private static Headers header(String name, @Nullable Struct key) {
    return new ConnectHeaders().addStruct(name, key);
  }

  private static int weight(@Nullable Row row) {
    return row == null ? 0 : row.text().length() + row.width() * VALUE_WEIGHT;
  }
}
