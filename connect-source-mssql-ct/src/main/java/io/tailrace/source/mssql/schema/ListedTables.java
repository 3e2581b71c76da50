package io.tailrace.source.mssql.schema;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Json;
import io.tailrace.core.model.NoteCompression;
import io.tailrace.core.source.api.Feed;
import io.tailrace.source.mssql.catalog.SqlServerTable;
import io.tailrace.source.mssql.jdbc.Session;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The tables that the target may have, under the names that they had there last. It is part of the
 * offset, because the catalog cannot tell what a table was called once it has gone.
 */
final class ListedTables {
  private static final String NOTE = "tables";
  private static final String SUCCEEDS = "~";

  /**
   * One table. Release 0.1.0 stored no names, so those of its offsets are empty.
   *
   * @param id its id in the log: its object id, followed by another's if it {@link #succeed}ed that
   */
  record Listed(String id, String schema, String name) {
    String objectId() {
      return id.split(SUCCEEDS, 2)[0];
    }

    boolean hasName() {
      return !name.isEmpty();
    }

    String quoted() {
      return hasName() ? Session.quote(schema) + '.' + Session.quote(name) : "<table>";
    }

    String label() {
      return hasName() ? schema + '.' + name : "with object id " + objectId();
    }
  }

  private final Map<String, Listed> byObjectId = new TreeMap<>();
  private boolean changed;

  ListedTables(@Nullable SourceOffset from) {
    if (from != null) {
      String note = from.notes().get(NOTE);
      (note == null ? from.listed() : from.streaming().keySet())
          .forEach(id -> put(new Listed(id, "", "")));
      if (note != null) {
        List.of(Json.read(NoteCompression.unpack(note), Listed[].class)).forEach(this::put);
      }
    }
  }

  List<Listed> all() {
    return List.copyOf(byObjectId.values());
  }

  Optional<Listed> find(SqlServerTable table) {
    return Optional.ofNullable(byObjectId.get(table.id()));
  }

  /** The table's id in the log, whether or not it is listed yet. */
  String idOf(SqlServerTable table) {
    return find(table).map(Listed::id).orElse(table.id());
  }

  /** Lists the table under its present name. */
  void add(SqlServerTable table) {
    put(new Listed(idOf(table), table.schema(), table.name()));
  }

  /** Gives the successor a new id in the log; the same one, if a later run repeats this. */
  void succeed(Listed gone, SqlServerTable successor) {
    put(new Listed(successor.id() + SUCCEEDS + gone.objectId(), gone.schema(), gone.name()));
  }

  void remove(Listed table) {
    byObjectId.remove(table.objectId());
    changed = true;
  }

  void store(Feed feed) {
    if (changed) {
      feed.note(NOTE, NoteCompression.pack(Json.write(all())));
      changed = false;
    }
  }

  private void put(Listed table) {
    changed |= !table.equals(byObjectId.put(table.objectId(), table));
  }
}
