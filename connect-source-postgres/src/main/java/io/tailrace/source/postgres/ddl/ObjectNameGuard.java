package io.tailrace.source.postgres.ddl;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.runtime.Pool;
import io.tailrace.core.source.api.Feed;
import io.tailrace.source.postgres.ddl.watch.CatalogSnapshot;
import io.tailrace.source.postgres.describe.ObjectName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A value of {@code regclass} or its kin travels as a name, which the sink looks up among the
 * descriptions before it. So a table of such values gets a re-snapshot wherever the two may be out
 * of step: when a name that its rows hold changes during their snapshot or their transaction, and
 * when only a catalog snapshot finds that any name has changed.
 */
final class ObjectNameGuard {
  /** The note with the end of the last transaction that changed a name. */
  private static final String RENAMED = "renamed";

  private static final String REASON = "its values name objects, and names have changed";

  private final SchemaCache cache;

  /** By id, as of the stream's position. */
  private final Map<String, ObjectName> names = new HashMap<>();

  /** By pending table: the names in the rows that were read or buffered for it. */
  private final Map<String, NameFilter> mentioned = new ConcurrentHashMap<>();

  /** By pending table: the hashes of the names that have changed meanwhile. */
  private final Map<String, BitSet> changed = new HashMap<>();

  /** By the hash of a name: the end of the last transaction that changed it. */
  private final Map<Integer, Position> changedAt = new HashMap<>();

  /**
   * The hashes of the names that the open transaction has changed. Its own rows are in step with
   * them.
   */
  private final BitSet changedByTransaction = new BitSet();

  /** The tables that the open transaction has invalidated by its rows. */
  private final Set<String> overtaken = new HashSet<>();

  private final NameVersionCheck versions;
  private Position lastChange = Position.address(0);
  private Position firstRow = lastChange;
  private Position end = lastChange;

  /** Begins with the names in the first catalog snapshot, and the offset's notes. */
  ObjectNameGuard(SchemaCache cache, CatalogSnapshot first, Map<String, String> notes) {
    this.cache = cache;
    names.putAll(first.descriptions().index().names());
    versions = new NameVersionCheck(notes);
    String renamed = notes.get(RENAMED);
    if (renamed != null) {
      lastChange = Position.parse(renamed);
      changedAt.put(NameFilter.ANY, lastChange);
    }
  }

  /** Invalidates those of these tables whose values may name objects. */
  void invalidateAmong(Set<String> tables, Feed feed) {
    namingTables(tables).forEach(table -> invalidate(feed, table));
  }

  /** The stream gives no first change, but 0, for a transaction that a subscription applied. */
  void begin(Position firstChange, Position transactionEnd) {
    endTransaction();
    firstRow = firstChange.major() == 0 ? transactionEnd : firstChange;
    end = transactionEnd;
    overtaken.clear();
  }

  private void endTransaction() {
    noteForWriters(changedByTransaction, end);
    changedByTransaction.clear();
  }

  /** From any thread: takes note of whole lines that a snapshot has read. */
  void observeSnapshotRows(Layout layout, String lines) {
    if (cache.mayName(Set.of(layout.table()))) {
      int[] fields = NameFilter.fieldsOf(layout);
      NameFilter mentions = mentionsOf(layout.table());
      lines
          .lines()
          .map(line -> new Row(line, layout.fields().size()))
          .forEach(row -> NameFilter.forEach(row, fields, mentions::add));
    }
  }

  /**
   * What must see the stream's rows of this layout before the feed does. A rename waits for no
   * transaction that has written the name, and that one's rows then follow it with the old name.
   */
  Consumer<Row> rowObserver(Layout layout, Feed feed) {
    String table = layout.table();
    if (!cache.mayName(Set.of(table))) {
      return row -> {};
    }
    int[] fields = NameFilter.fieldsOf(layout);
    return row -> {
      if (lastChange.isAfter(firstRow)) {
        NameFilter.forEach(
            row,
            fields,
            hash -> {
              if (changedAt.getOrDefault(hash, firstRow).isAfter(firstRow)
                  && SchemaCache.has(feed, table)
                  && overtaken.add(table)) {
                invalidate(feed, table);
              }
            });
      }
      if (feed.pendingTables().contains(table)) {
        NameFilter.forEach(row, fields, mentionsOf(table)::add);
      }
    };
  }

  private NameFilter mentionsOf(String table) {
    return mentioned.computeIfAbsent(table, absent -> new NameFilter());
  }

  /**
   * In a transaction: the names that a command has left, and the ids that it has dropped.
   *
   * @param unknown it may have changed names that had already gone when the catalog was opened
   */
  void follow(
      Map<String, ObjectName> described, Collection<String> dropped, boolean unknown, Feed feed) {
    BitSet hashes = new BitSet();
    hashes.set(NameFilter.ANY, unknown);
    dropped.forEach(id -> differ(names.remove(id), null, hashes));
    described.forEach(
        (id, name) -> {
          ObjectName before = names.put(id, name);
          if (before != null) {
            differ(before, name, hashes);
          }
        });
    // The value that a new column gives the older rows may be any name, and no row shows it.
    namingTables(feed.pendingTables())
        .filter(described::containsKey)
        .forEach(table -> mentionsOf(table).addAll());
    if (!hashes.isEmpty() && !cache.tablesThatName().isEmpty()) {
      changedByTransaction.or(hashes);
      feed.note(RENAMED, end.toString());
      noteForSnapshots(hashes, feed);
    }
  }

  /** Adds the hashes by which a value would show that an object's name has changed. */
  private static void differ(@Nullable ObjectName before, @Nullable ObjectName now, BitSet hashes) {
    if (Objects.equals(before, now)) {
      return;
    }
    Stream.of(before, now)
        .filter(Objects::nonNull)
        .forEach(name -> hashes.set(NameFilter.hashOfName(name.name())));
    if (before != null && now != null && !before.schema().equals(now.schema())) {
      // A table takes its indexes and sequences along.
      hashes.set(NameFilter.ANY);
    }
  }

  /** Before a catalog snapshot is applied. */
  void compare(CatalogSnapshot snapshot, Feed feed, boolean triggers, Pool<Connection> connections)
      throws SQLException {
    Map<String, ObjectName> now = snapshot.descriptions().index().names();
    boolean inUse = !cache.tablesThatName().isEmpty();
    BitSet hashes = new BitSet();
    now.forEach(
        (id, name) -> {
          if (!cache.isNewerThan(snapshot, id)) {
            differ(names.put(id, name), name, hashes);
          }
        });
    if (!triggers) {
      names.keySet().stream()
          .filter(id -> !now.containsKey(id))
          .toList()
          .forEach(id -> differ(names.remove(id), null, hashes));
      if (!inUse) {
        versions.clear();
      } else if (connections.use(connection -> versions.findsRename(connection, now))) {
        hashes.set(NameFilter.ANY);
      }
    }
    if (!hashes.isEmpty() && inUse) {
      endTransaction();
      noteForWriters(hashes, feed.position());
      feed.note(RENAMED, lastChange.toString());
      noteForSnapshots(hashes, feed);
      invalidateAmong(feed.streamingTables(), feed);
    }
    // Last, so that no offset has the new digest and lacks the re-snapshots that it calls for.
    versions.note(feed);
  }

  private Stream<String> namingTables(Set<String> among) {
    return cache.tablesThatName().stream().filter(among::contains);
  }

  private void noteForWriters(BitSet hashes, Position position) {
    if (!hashes.isEmpty()) {
      lastChange = position;
      hashes.stream().forEach(hash -> changedAt.put(hash, position));
    }
  }

  private void noteForSnapshots(BitSet hashes, Feed feed) {
    namingTables(feed.pendingTables())
        .forEach(table -> changed.computeIfAbsent(table, absent -> new BitSet()).or(hashes));
  }

  /** Between transactions, so before a snapshot can end: aborts those that hold a changed name. */
  void settle(Feed feed) {
    mentioned.keySet().retainAll(feed.pendingTables());
    changed.keySet().retainAll(feed.pendingTables());
    changed.keySet().stream()
        .filter(table -> mentionsOf(table).hasAnyOf(requireNonNull(changed.get(table))))
        .toList()
        .forEach(table -> invalidate(feed, table));
  }

  private void invalidate(Feed feed, String table) {
    mentioned.remove(table);
    changed.remove(table);
    cache.invalidate(feed, table, REASON);
  }
}
