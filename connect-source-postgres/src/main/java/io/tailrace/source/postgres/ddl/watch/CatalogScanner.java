package io.tailrace.source.postgres.ddl.watch;

import io.tailrace.postgres.Queries;
import io.tailrace.source.postgres.catalog.CatalogObject;
import io.tailrace.source.postgres.describe.DescriptionIndex;
import io.tailrace.source.postgres.describe.DescriptionReader;
import io.tailrace.source.postgres.describe.DescriptionSet;
import io.tailrace.source.postgres.jdbc.SqlFiles;
import io.tailrace.source.postgres.setup.SelectionMatchStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Takes a series of catalog snapshots, each of which reads and describes only what has changed
 * since the last. It finds that from the versions of the catalog's rows, and not from events, so it
 * also sees the commands that fire no trigger.
 */
final class CatalogScanner {
  /** Among ids, stands for every object. See versions.sql. */
  static final String EVERYTHING = "";

  private static final String VERSIONS = SqlFiles.read(CatalogScanner.class, "versions");
  private static final String BELOW =
      """
      WITH RECURSIVE below(id) AS (
        SELECT unnest(?::text[]) UNION SELECT inhrelid::text FROM below JOIN pg_inherits ON inhparent::text = id)
      TABLE below
      """;

  private final DescriptionReader reader;
  private final SelectionMatchStore matches;

  /** As of the last {@link #refresh}. */
  private Map<String, Long> versions = Map.of();

  private List<CatalogObject> objects = List.of();

  /** Since the last snapshot that was delivered. Of that one, only the index is kept. */
  private final Set<String> changed = new HashSet<>();

  private final Set<String> requested = new HashSet<>();

  private DescriptionIndex index = new DescriptionIndex();

  CatalogScanner(DescriptionReader reader, SelectionMatchStore matches) {
    this.reader = reader;
    this.matches = matches;
  }

  /** Has these objects described again, changed or not. */
  void request(Set<String> ids) {
    requested.addAll(ids);
    if (ids.contains(EVERYTHING)) {
      versions = Map.of();
    }
  }

  /** Whether the catalog is as at the last {@link #refresh}. It fetches a single row. */
  boolean isCurrent(Connection connection) throws SQLException {
    long sum = versions.values().stream().mapToLong(Long::longValue).sum();
    return Queries.holds(connection, "SELECT sum(version) = ? FROM (" + VERSIONS + ") v", sum);
  }

  /** Whether a {@link #refresh} has found changes that no delivered snapshot has. */
  boolean hasChanges() {
    return !changed.isEmpty();
  }

  /** Every object, selected or not, as of the last {@link #refresh}. */
  List<CatalogObject> objects() {
    return objects;
  }

  /** Brings {@link #objects} up to date, and returns whether the catalog has changed. */
  boolean refresh(Connection inSnapshot) throws SQLException {
    Map<String, Long> now =
        Queries.list(inSnapshot, VERSIONS, row -> Map.entry(row.getString(1), row.getLong(2)))
            .stream()
            .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    Set<String> moved =
        Stream.concat(versions.keySet().stream(), now.keySet().stream())
            .filter(id -> !Objects.equals(versions.get(id), now.get(id)))
            .collect(Collectors.toCollection(HashSet::new));
    if (moved.isEmpty()) {
      return false;
    }
    // A table's selection and publication also depend on the tables above it.
    Queries.texts(inSnapshot, BELOW, moved).stream().filter(now::containsKey).forEach(moved::add);
    if (moved.contains(EVERYTHING) || !reread(inSnapshot, moved)) {
      matches.observeAll(inSnapshot);
      objects = CatalogObject.all(inSnapshot);
      index = new DescriptionIndex();
    }
    changed.addAll(moved);
    versions = now;
    return true;
  }

  /**
   * Returns false, having done nothing, if something has changed that is no object of its own, such
   * as a member of an extension. It is not known what that bears on.
   */
  private boolean reread(Connection inSnapshot, Set<String> moved) throws SQLException {
    List<CatalogObject> found = CatalogObject.withIds(inSnapshot, moved);
    Set<String> existing = idsOf(found.stream());
    Set<String> gone = new HashSet<>(moved);
    gone.removeAll(existing);
    if (!idsOf(objects.stream()).containsAll(gone)) {
      return false;
    }
    matches.observe(inSnapshot, existing, gone);
    objects =
        Stream.concat(objects.stream().filter(it -> !moved.contains(it.id())), found.stream())
            .sorted(Comparator.comparing(CatalogObject::schema).thenComparing(CatalogObject::name))
            .toList();
    return true;
  }

  /** Follows a {@link #refresh} in the same transaction. */
  CatalogSnapshot take(Connection inSnapshot) throws SQLException {
    Set<String> roots = idsOf(objects.stream().filter(it -> it.isRoot(reader.settings())));
    // A body may name a function or a type that is not selected, and the catalog does not say so.
    boolean newCallees =
        objects.stream()
            .map(CatalogObject::id)
            .anyMatch(id -> changed.contains(id) && !roots.contains(id) && id.matches("[ft].*"));
    Set<String> affected = index.affectedBy(changed, newCallees);
    // Any other object is described only while a root needs it, which a change may have ended.
    Predicate<String> due =
        id ->
            roots.contains(id)
                ? affected.contains(id) || requested.contains(id) || !index.has(id)
                : !affected.contains(id) && requested.contains(id) && index.has(id);
    DescriptionSet descriptions =
        reader.read(inSnapshot, objects.stream().map(CatalogObject::id).filter(due).toList());
    descriptions.inheritIndex(index, roots, changed);
    return CatalogSnapshot.of(inSnapshot, reader.settings(), objects, descriptions);
  }

  /** The next snapshot need only have what changes after this one. */
  void delivered(CatalogSnapshot snapshot) {
    index = snapshot.descriptions().index();
    changed.clear();
    requested.clear();
  }

  private static Set<String> idsOf(Stream<CatalogObject> objects) {
    return objects.map(CatalogObject::id).collect(Collectors.toSet());
  }
}
