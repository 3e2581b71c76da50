package io.tailrace.source.cockroach.schema;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Fingerprint;
import io.tailrace.core.model.Json;
import io.tailrace.core.model.NoteCompression;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.selection.Selection;
import io.tailrace.core.source.api.Feed;
import io.tailrace.source.cockroach.catalog.BrokenTable;
import io.tailrace.source.cockroach.catalog.CockroachCatalog;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Where the stream stands, and its tables there. A feed takes only tables that exist at its cursor,
 * and cannot get past their truncation or drop; so tables leave it at any time, but join it only
 * where a unit ends at the time of a look at the catalog.
 *
 * @param followed the tables in the feed, exactly as they are at {@code position}
 * @param waiting tables that owe a copy and wait to join
 * @param broken tables that cannot be mirrored, whose drop is followed all the same
 * @param missing the ids of the offset's tables that were not found at the start
 */
public record CockroachSchemaCache(
    Position position,
    Map<String, CockroachTable> followed,
    Map<String, CockroachTable> waiting,
    Map<String, BrokenTable> broken,
    Set<String> missing,
    VacatedNames vacated) {

  /** The offset's note that holds {@link #digest}. */
  private static final String NOTE = "feed";

  private static final String BROKEN_NOTE = "unfit";

  /** The catalog may not show a broken table to a later run, which must know if it is selected. */
  record Named(String id, String schema, String name) {}

  public static CockroachSchemaCache of(CockroachCatalog catalog) {
    return of(catalog, VacatedNames.NONE);
  }

  private static CockroachSchemaCache of(CockroachCatalog catalog, VacatedNames vacated) {
    return new CockroachSchemaCache(
        catalog.time(), catalog.tables(), Map.of(), catalog.broken(), Set.of(), vacated);
  }

  /**
   * Follows the tables for which the offset confirms what {@code then} says. Its note does so also
   * for those whose copy was cut short: Debezium's consumers have their rows, and need their
   * deletes.
   */
  public static CockroachSchemaCache resume(
      SourceOffset offset, CockroachCatalog then, CockroachCatalog now, Selection selection) {
    Map<String, CockroachTable> followed = new LinkedHashMap<>(then.tables());
    if (!digest(followed).equals(offset.notes().get(NOTE))) {
      followed
          .values()
          .removeIf(t -> !offset.streaming().getOrDefault(t.id(), "").startsWith(t.shape()));
    }
    Map<String, CockroachTable> waiting = new LinkedHashMap<>(then.tables());
    waiting.putAll(now.tables());
    waiting.keySet().removeAll(followed.keySet());
    Map<String, BrokenTable> broken = new HashMap<>(now.broken());
    String note = offset.notes().get(BROKEN_NOTE);
    for (Named table :
        Json.read(note == null ? "[]" : NoteCompression.unpack(note), Named[].class)) {
      if (selection.hasTable(table.id(), table.schema(), table.name())) {
        broken.putIfAbsent(table.id(), new BrokenTable(table.schema(), table.name(), ""));
      }
    }
    Set<String> missing = offset.listed();
    missing.removeAll(broken.keySet());
    missing.removeAll(then.existing());
    return new CockroachSchemaCache(
        offset.position(), followed, waiting, broken, missing, VacatedNames.of(offset));
  }

  private static String digest(Map<String, CockroachTable> tables) {
    Map<String, String> shapes = new TreeMap<>();
    tables.forEach((id, table) -> shapes.put(id, table.shape()));
    return Fingerprint.of(shapes);
  }

  /** Stores what {@link #resume} needs beyond the finished tables. */
  public void note(Feed out) {
    out.note(NOTE, digest(followed));
    out.note(
        BROKEN_NOTE,
        NoteCompression.pack(
            Json.write(
                new TreeMap<>(broken)
                    .entrySet().stream()
                        .map(
                            it ->
                                new Named(
                                    it.getKey(), it.getValue().schema(), it.getValue().name()))
                        .toList())));
    vacated.note(out);
    out.storeTableIds(tableIds());
  }

  public CockroachSchemaCache at(Position end) {
    return new CockroachSchemaCache(end, followed, waiting, broken, missing, vacated);
  }

  /** After a unit that ends at the time of this look. */
  public CockroachSchemaCache joining(CockroachCatalog catalog) {
    return of(catalog, vacated.after(tables(), catalog));
  }

  public CockroachSchemaCache without(Collection<CockroachTable> tables) {
    Map<String, CockroachTable> rest = new LinkedHashMap<>(followed);
    Map<String, CockroachTable> aside = new HashMap<>(waiting);
    tables.forEach(table -> aside.put(table.id(), table));
    rest.keySet().removeAll(aside.keySet());
    return new CockroachSchemaCache(position, rest, aside, broken, missing, vacated);
  }

  /** Whether the catalog shows just what the feed follows, so that nothing changed before it. */
  public boolean matches(CockroachCatalog catalog) {
    return waiting.isEmpty()
        && missing.isEmpty()
        && followed.equals(catalog.tables())
        && broken.equals(catalog.broken());
  }

  /** Whether the tables that {@link #resume} found are the offset's, as far as it can tell. */
  public boolean resembles(SourceOffset offset) {
    return missing.isEmpty() && (offset.streaming().isEmpty() || !followed.isEmpty());
  }

  public @Nullable CockroachTable table(String id) {
    return followed.getOrDefault(id, waiting.get(id));
  }

  /** The ids of all tables that the target may have. */
  public Set<String> tableIds() {
    Set<String> ids = new HashSet<>(missing);
    ids.addAll(followed.keySet());
    ids.addAll(waiting.keySet());
    ids.addAll(broken.keySet());
    return ids;
  }

  public List<Table> descriptions() {
    return tables().stream().map(CockroachTable::description).toList();
  }

  private Collection<CockroachTable> tables() {
    Map<String, CockroachTable> all = new LinkedHashMap<>(followed);
    all.putAll(waiting);
    return all.values();
  }
}
