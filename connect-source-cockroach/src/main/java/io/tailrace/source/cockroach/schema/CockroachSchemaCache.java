package io.tailrace.source.cockroach.schema;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Fingerprint;
import io.tailrace.core.model.Json;
import io.tailrace.core.model.NoteCompression;
import io.tailrace.core.model.Position;
import io.tailrace.core.selection.Selection;
import io.tailrace.core.source.api.Feed;
import io.tailrace.source.cockroach.catalog.BrokenTable;
import io.tailrace.source.cockroach.catalog.CockroachCatalog;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The stream's position, and its tables there. A changefeed takes only tables that exist at its
 * cursor, and cannot get past their truncation or drop. So tables leave it at any time, but join it
 * only where a window ends at the time of a catalog snapshot.
 *
 * @param followed the tables in the changefeed, exactly as they are at {@code position}
 * @param waiting tables that wait to join it, with their snapshots pending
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
  /** The offset's note that holds the {@link #digest} of the followed tables. */
  private static final String FOLLOWED_NOTE = "feed";

  /** The catalog may not show a broken table to a later run, which must know if it is selected. */
  private static final String BROKEN_NOTE = "unfit";

  record NamedTable(String id, String schema, String name) {}

  static CockroachSchemaCache of(CockroachCatalog catalog, VacatedNames vacated) {
    return new CockroachSchemaCache(
        catalog.time(), catalog.tables(), Map.of(), catalog.broken(), Set.of(), vacated);
  }

  /**
   * Follows the tables for which the offset confirms what {@code then} says. Its note does so also
   * for those whose snapshot was cut short: Debezium's consumers have their rows, and need their
   * deletes.
   */
  static CockroachSchemaCache resume(
      SourceOffset offset, CockroachCatalog then, CockroachCatalog now, Selection selection) {
    Map<String, CockroachTable> followed = new LinkedHashMap<>(then.tables());
    if (!digest(followed).equals(offset.notes().get(FOLLOWED_NOTE))) {
      followed
          .values()
          .removeIf(t -> !offset.streaming().getOrDefault(t.id(), "").startsWith(t.shape()));
    }
    Map<String, CockroachTable> waiting = new LinkedHashMap<>(then.tables());
    waiting.putAll(now.tables());
    waiting.keySet().removeAll(followed.keySet());
    Map<String, BrokenTable> broken = new HashMap<>(now.broken());
    String note = offset.notes().get(BROKEN_NOTE);
    String json = note == null ? "[]" : NoteCompression.unpack(note);
    for (NamedTable table : Json.read(json, NamedTable[].class)) {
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

  /** Stores in the offset what {@link #resume} needs beyond the streaming tables. */
  public void note(Feed out) {
    List<NamedTable> names = new ArrayList<>();
    new TreeMap<>(broken)
        .forEach((id, it) -> names.add(new NamedTable(id, it.schema(), it.name())));
    out.note(FOLLOWED_NOTE, digest(followed));
    out.note(BROKEN_NOTE, NoteCompression.pack(Json.write(names)));
    vacated.note(out);
    out.storeTableIds(tableIds());
  }

  public CockroachSchemaCache at(Position end) {
    return new CockroachSchemaCache(end, followed, waiting, broken, missing, vacated);
  }

  /** After a window that ends at the time of this catalog snapshot. */
  public CockroachSchemaCache following(CockroachCatalog catalog) {
    return of(catalog, vacated.after(tables(), catalog));
  }

  /** With these tables taken out of the changefeed, and waiting to join it again. */
  public CockroachSchemaCache without(Collection<CockroachTable> tables) {
    Map<String, CockroachTable> rest = new LinkedHashMap<>(followed);
    Map<String, CockroachTable> aside = new HashMap<>(waiting);
    tables.forEach(table -> aside.put(table.id(), table));
    rest.keySet().removeAll(aside.keySet());
    return new CockroachSchemaCache(position, rest, aside, broken, missing, vacated);
  }

  /** Whether the catalog shows just what is followed, so that nothing changed before its time. */
  public boolean matches(CockroachCatalog catalog) {
    return waiting.isEmpty()
        && missing.isEmpty()
        && followed.equals(catalog.tables())
        && broken.equals(catalog.broken());
  }

  /** Whether the tables that {@link #resume} found are the offset's, as far as it can tell. */
  boolean resembles(SourceOffset offset) {
    return missing.isEmpty() && (offset.streaming().isEmpty() || !followed.isEmpty());
  }

  /** A table that is followed or waiting. */
  public @Nullable CockroachTable table(String id) {
    return followed.getOrDefault(id, waiting.get(id));
  }

  /** Null for a table that is only known by its id. */
  @Nullable NamedTable named(String id) {
    CockroachTable table = table(id);
    if (table != null) {
      return new NamedTable(id, table.schema(), table.name());
    }
    BrokenTable other = broken.get(id);
    return other == null ? null : new NamedTable(id, other.schema(), other.name());
  }

  /** The ids of all tables that the target may have. */
  Set<String> tableIds() {
    Set<String> ids = new HashSet<>(missing);
    List.of(followed, waiting, broken).forEach(tables -> ids.addAll(tables.keySet()));
    return ids;
  }

  /** Those that are followed or waiting; none is both. */
  public List<CockroachTable> tables() {
    return Stream.concat(followed.values().stream(), waiting.values().stream()).toList();
  }
}
