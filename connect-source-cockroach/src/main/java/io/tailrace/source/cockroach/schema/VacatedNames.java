package io.tailrace.source.cockroach.schema;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Json;
import io.tailrace.core.model.Position;
import io.tailrace.core.source.api.Feed;
import io.tailrace.source.cockroach.catalog.CockroachCatalog;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * The names of tables that were renamed out of the selection. The target still has their rows under
 * those names, and a table that takes one replaces them.
 *
 * @param byName by quoted name
 */
public record VacatedNames(Map<String, Vacancy> byName) {
  static final VacatedNames NONE = new VacatedNames(Map.of());
  private static final String NOTE = "vacated";

  /** Which table had the name, and a time by which it had left. */
  record Vacancy(String table, Position since) {}

  static VacatedNames of(SourceOffset offset) {
    String note = offset.notes().get(NOTE);
    return note == null ? NONE : Json.read(note, VacatedNames.class);
  }

  void note(Feed out) {
    out.note(NOTE, Json.write(this));
  }

  /** Once the stream has gone from these tables to those of the catalog. */
  VacatedNames after(Collection<CockroachTable> before, CockroachCatalog now) {
    Map<String, Vacancy> names = new TreeMap<>(byName);
    for (CockroachTable table : before) {
      if (now.existing().contains(table.id()) && !now.tables().containsKey(table.id())) {
        names.put(table.quotedName(), new Vacancy(table.id(), now.time()));
      }
    }
    now.tables().values().forEach(table -> names.remove(table.quotedName()));
    return new VacatedNames(names);
  }

  /** Since when the table's name has been vacant, if another table had it. */
  Optional<Position> takenBy(CockroachTable table) {
    return Optional.ofNullable(byName.get(table.quotedName()))
        .filter(vacancy -> !vacancy.table().equals(table.id()))
        .map(Vacancy::since);
  }
}
