package io.tailrace.source.postgres.ddl.cache;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Fingerprint;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.source.api.Feed;
import io.tailrace.source.postgres.ddl.watch.CatalogSnapshot;
import io.tailrace.source.postgres.describe.TableOutline;
import io.tailrace.source.postgres.jdbc.Line;
import io.tailrace.source.postgres.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A value of {@code regclass} or its kin travels as a name, which the sink looks up among the
 * descriptions before it. So a table of such values is copied again wherever the two may be out of
 * step: when a name that its rows hold changes during their copy or their transaction, and when
 * only a look finds that any name has changed.
 */
public final class ObjectNameGuard {
  /** The offset's note with the digest of the names, for a stream that reports no commands. */
  private static final String NOTE = "names";

  /** The note with the end of the last unit that changed a name. */
  private static final String RENAMED = "renamed";

  private static final String REASON = "its values name objects, and names have changed";

  private static final Pattern NAME_TYPE =
      Pattern.compile("reg(class|type|proc|procedure|namespace|collation)(\\[])?");

  /**
   * What a rename leaves behind, even if it is undone. A relation's own row also changes with each
   * TRUNCATE, so its row type's stands for it.
   */
  private static final String VERSIONS =
      """
      SELECT id || ' ' || xmin FROM (
        SELECT unnest(ARRAY['t' || oid, typrelid::text]), xmin FROM pg_type WHERE oid >= 16384
        UNION ALL SELECT 'n' || oid, xmin FROM pg_namespace
        UNION ALL SELECT 'f' || oid, xmin FROM pg_proc WHERE oid >= 16384
        UNION ALL SELECT 'o' || oid, xmin FROM pg_collation WHERE oid >= 16384) objects (id, xmin)
      """;

  private final SchemaCache cache;

  /** By id, as of the stream's position. */
  private final Map<String, Name> names = new HashMap<>();

  /** By table that owes a copy: the names in the rows that were read or held back for it. */
  private final Map<String, NameFilter> mentioned = new ConcurrentHashMap<>();

  /** By table that owes a copy: the hashes of the names that have changed meanwhile. */
  private final Map<String, BitSet> changed = new HashMap<>();

  /** By the hash of a name: the end of the last unit that changed it. */
  private final Map<Integer, Position> changedAt = new HashMap<>();

  /** The hashes of the names that the open unit has changed. Its own rows are in step with them. */
  private final BitSet changedByUnit = new BitSet();

  /** The tables that the open unit has voided by its rows. */
  private final Set<String> overtaken = new HashSet<>();

  private Map<String, String> versions = Map.of();
  private String digest = "";
  private boolean resumed;
  private Position lastChange = Position.address(0);
  private Position firstRow = lastChange;
  private Position end = lastChange;

  public record Name(String schema, String name) {}

  public ObjectNameGuard(SchemaCache cache) {
    this.cache = cache;
  }

  /** Whether values of a type, as format_type spells it, can name a described object. */
  public static boolean isNameType(String type) {
    return NAME_TYPE.matcher(type).matches();
  }

  /** A change between an integer and such a type rewrites nothing, but the target's oids differ. */
  public static boolean reinterprets(TableOutline before, TableOutline after) {
    Map<Integer, String> types = new HashMap<>();
    before.table().columns().forEach(column -> types.put(column.id(), column.type()));
    return after.table().columns().stream()
        .anyMatch(
            column -> {
              String was = types.getOrDefault(column.id(), column.type());
              return !was.equals(column.type())
                  && (was.startsWith("reg")
                      || column.type().startsWith("reg")
                      || before.namesObjects() != after.namesObjects());
            });
  }

  public void open(CatalogSnapshot look) {
    names.putAll(look.descriptions().names());
  }

  public void resume(SourceOffset offset) {
    resumed = true;
    digest = offset.notes().getOrDefault(NOTE, "");
    String renamed = offset.notes().get(RENAMED);
    if (renamed != null) {
      lastChange = Position.parse(renamed);
      changedAt.put(NameFilter.ANY, lastChange);
    }
  }

  /** A copy can outlast a connection, but what is known of its rows does not. */
  public void start(Feed feed) {
    if (resumed) {
      resumed = false;
      cache.tablesThatName().stream()
          .filter(feed.pendingTables()::contains)
          .forEach(table -> invalidate(feed, table));
    }
  }

  /** The stream gives no first change, but 0, for a transaction that a subscription applied. */
  public void begin(Position firstChange, Position unitEnd) {
    endUnit();
    firstRow = firstChange.major() == 0 ? unitEnd : firstChange;
    end = unitEnd;
    overtaken.clear();
  }

  private void endUnit() {
    noteForWriters(changedByUnit, end);
    changedByUnit.clear();
  }

  /** From any thread: takes note of whole lines that a copy has read. */
  public void copied(Layout layout, String lines) {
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
  public Consumer<Row> watch(Layout layout, Feed feed) {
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
   * In a unit: the names that a command has left, and the ids that it has dropped.
   *
   * @param unknown it may have changed names that had already gone when the catalog was opened
   */
  public void follow(
      Map<String, Name> told, Collection<String> dropped, boolean unknown, Feed feed) {
    BitSet hashes = new BitSet();
    hashes.set(NameFilter.ANY, unknown);
    dropped.forEach(id -> differ(names.remove(id), null, hashes));
    told.forEach(
        (id, name) -> {
          Name before = names.put(id, name);
          if (before != null) {
            differ(before, name, hashes);
          }
        });
    for (String table : cache.tablesThatName()) {
      if (told.containsKey(table) && feed.pendingTables().contains(table)) {
        // A new column's value for the older rows is in no row.
        mentionsOf(table).addAll();
      }
    }
    if (!hashes.isEmpty() && !cache.tablesThatName().isEmpty()) {
      changedByUnit.or(hashes);
      feed.note(RENAMED, end.toString());
      noteForCopies(hashes, feed);
    }
  }

  /** Adds the hashes by which a value would show that an object's name has changed. */
  private static void differ(@Nullable Name before, @Nullable Name now, BitSet hashes) {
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

  /** Before a look is applied. */
  public void compare(CatalogSnapshot look, Feed feed, boolean triggers, Line line)
      throws SQLException {
    Map<String, Name> now = look.descriptions().names();
    BitSet hashes = new BitSet();
    now.forEach(
        (id, name) -> {
          if (!cache.isNewerThan(look.xids(), id)
              && !cache.isNewerThan(look.xids(), look.descriptions().subject(id))) {
            differ(names.put(id, name), name, hashes);
          }
        });
    String before = digest;
    if (!triggers) {
      names.keySet().stream()
          .filter(id -> !now.containsKey(id))
          .toList()
          .forEach(id -> differ(names.remove(id), null, hashes));
      digest = cache.tablesThatName().isEmpty() ? "" : digest(now, line.get(), before, hashes);
    }
    if (!hashes.isEmpty() && !cache.tablesThatName().isEmpty()) {
      endUnit();
      noteForWriters(hashes, feed.position());
      feed.note(RENAMED, lastChange.toString());
      noteForCopies(hashes, feed);
      cache.tablesThatName().stream()
          .filter(feed.streamingTables()::contains)
          .forEach(table -> invalidate(feed, table));
    }
    // Last, so that no offset has the new digest and lacks the copies that it calls for.
    if (!before.equals(digest)) {
      feed.note(NOTE, digest);
    }
  }

  /** Also notes a change that the names do not show: one that was undone, or is from before. */
  private String digest(Map<String, Name> now, Connection connection, String before, BitSet hashes)
      throws SQLException {
    Map<String, String> earlier = versions;
    versions = new TreeMap<>();
    for (String line : Sql.column(connection, VERSIONS)) {
      String id = line.substring(0, line.indexOf(' '));
      if (now.containsKey(id)) {
        versions.put(id, line);
        if (!earlier.getOrDefault(id, line).equals(line)) {
          hashes.set(NameFilter.ANY);
        }
      }
    }
    String after = Fingerprint.of(new TreeMap<>(now), versions);
    if (earlier.isEmpty() && !before.isEmpty() && !before.equals(after)) {
      hashes.set(NameFilter.ANY);
    }
    return after;
  }

  private void noteForWriters(BitSet hashes, Position position) {
    if (!hashes.isEmpty()) {
      lastChange = position;
      hashes.stream().forEach(hash -> changedAt.put(hash, position));
    }
  }

  private void noteForCopies(BitSet hashes, Feed feed) {
    cache.tablesThatName().stream()
        .filter(feed.pendingTables()::contains)
        .forEach(table -> changed.computeIfAbsent(table, absent -> new BitSet()).or(hashes));
  }

  /** Between units, and so before a copy can end: voids those that hold a name that has changed. */
  public void settle(Feed feed) {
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
