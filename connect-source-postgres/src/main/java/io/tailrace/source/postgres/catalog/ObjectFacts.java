package io.tailrace.source.postgres.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tailrace.core.model.Json;
import io.tailrace.source.postgres.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What describe.sql says about one object, before any connector's selection is applied.
 *
 * @param details nearly the object's {@code Details}, with node trees in place of judgements
 * @param next the ids of its parts, and of what it uses but for other tables
 */
public record ObjectFacts(
    String id,
    String kind,
    @Nullable String schema,
    String name,
    ObjectNode details,
    List<Dependency> dependencies,
    List<String> next,
    @Nullable String comment) {

  private static final String DESCRIBE = Sql.query(ObjectFacts.class, "describe");
  private static final Pattern VARIABLE = Pattern.compile(":varattno (\\d+)");

  /**
   * See dependencies.sql.
   *
   * @param id null for an object of a kind that is never carried
   * @param from the column that has the dependency, or 0
   * @param column the column that it is on, or 0
   * @param type the oid of the type that it is on, or 0
   */
  public record Dependency(
      @Nullable String id,
      int from,
      int column,
      long type,
      boolean array,
      boolean multirange,
      boolean trusted) {
    public boolean isCollation() {
      return id != null && id.startsWith("o");
    }
  }

  /** Reads the facts about objects and all that they use. */
  public static List<ObjectFacts> read(Connection connection, Collection<String> ids)
      throws SQLException {
    List<ObjectFacts> all = new ArrayList<>();
    Set<String> seen = new HashSet<>(ids);
    Collection<String> todo = ids;
    while (!todo.isEmpty()) {
      List<ObjectFacts> found = Sql.json(connection, ObjectFacts.class, DESCRIBE, todo);
      all.addAll(found);
      todo = found.stream().flatMap(facts -> facts.next().stream()).filter(seen::add).toList();
    }
    return all;
  }

  public boolean isTable() {
    return kind.equals("table");
  }

  public boolean isPartitioned() {
    return kind.equals("partitioned");
  }

  /** Of a table, partitioned or not. */
  public PublicationStatus status() {
    return Json.fromTree(details.get("standing"), PublicationStatus.class);
  }

  /** Of a table, by attnum. */
  public List<JsonNode> columns() {
    return details.get("columns").valueStream().toList();
  }

  /** The names of the columns that a partitioned table's key reads. See describe-tables.sql. */
  public Set<String> partitionColumns() {
    String tree = details.path("partitionKey").path("tree").asText();
    // The strategy, then each part's column, each part's class and each part's collation.
    List<String> head = List.of(tree.split(" \\(", 2)[0].split(" ", -1));
    Set<String> numbers = new HashSet<>(head.subList(1, 1 + head.size() / 3));
    VARIABLE.matcher(tree).results().forEach(found -> numbers.add(found.group(1)));
    Set<String> names = new HashSet<>();
    for (JsonNode column : columns()) {
      if (numbers.contains(column.get("number").asText())) {
        names.add(column.get("name").asText());
      }
    }
    return names;
  }

  /** The table of a sequence that belongs to a column. */
  public Optional<String> owner() {
    return Optional.ofNullable(details.path("owner").path("table").textValue());
  }

  /** The ids that it uses through the dependencies that pass. */
  public List<String> uses(Predicate<Dependency> filter) {
    return dependencies.stream()
        .filter(filter)
        .map(Dependency::id)
        .filter(used -> used != null && !used.equals(id))
        .distinct()
        .toList();
  }

  /** Whether it depends on one of these columns of a table. */
  public boolean reads(String table, Set<Integer> columns) {
    return dependencies.stream()
        .anyMatch(on -> table.equals(on.id()) && columns.contains(on.column()));
  }
}
