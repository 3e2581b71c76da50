package io.tailrace.source.postgres.ddl.event;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tailrace.source.postgres.catalog.ObjectFacts;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One step in a run of commands on a large object. See install-edits.sql.
 *
 * @param base the state that the event's facts about the object amend; null if they are whole
 * @param state names the object's facts after this step
 * @param pieces the columns, labels and parts that the event speaks of: those that it lacks are
 *     gone
 */
record FactsPatch(String id, @Nullable String base, String state, @Nullable Set<String> pieces) {

  /**
   * The whole facts, as describe.sql would have given them. Empty if the two do not fit, as when a
   * caller in REPEATABLE READ has seen two versions of a column.
   */
  Optional<ObjectFacts> amend(ObjectFacts was, ObjectFacts news) {
    ObjectNode details = news.details().deepCopy();
    if (news.isTable() || news.isPartitioned()) {
      Optional<String> stamp = stamp(was.details(), details);
      if (stamp.isEmpty()) {
        return Optional.empty();
      }
      details.put("stamp", stamp.get());
      columns(was.details().path("columns"), details.path("columns"));
    }
    columns(was.details().path("attributes"), details.path("attributes"));
    merge(
        was.details().findPath("parts"),
        details.findPath("parts"),
        JsonNode::asText,
        // As parts.sql and describe-types.sql order them.
        Comparator.comparing((JsonNode part) -> details.has("domain") ? part.asText().length() : 0)
            .thenComparing(part -> part.asText()));
    labels(was.details(), details);
    List<ObjectFacts.Dependency> dependencies =
        Stream.concat(
                was.dependencies().stream().filter(on -> on.from() != 0 && !has("a" + on.from())),
                news.dependencies().stream())
            .sorted(Comparator.comparingInt(ObjectFacts.Dependency::from))
            .toList();
    List<String> next =
        Stream.concat(was.next().stream(), news.next().stream()).distinct().toList();
    return Optional.of(
        new ObjectFacts(
            id,
            news.kind(),
            news.schema(),
            news.name(),
            details,
            dependencies,
            next,
            news.comment()));
  }

  private boolean has(String piece) {
    return Objects.requireNonNull(pieces).contains(piece);
  }

  private void columns(JsonNode was, JsonNode news) {
    merge(
        was,
        news,
        column -> "a" + column.get("number").asInt(),
        Comparator.comparingInt(column -> column.get("number").asInt()));
  }

  /** Adds to the news, if they are an array, the earlier elements that this step leaves alone. */
  private void merge(
      JsonNode was, JsonNode news, Function<JsonNode, String> piece, Comparator<JsonNode> order) {
    if (news instanceof ArrayNode array) {
      List<JsonNode> all =
          Stream.concat(was.valueStream().filter(one -> !has(piece.apply(one))), news.valueStream())
              .sorted(order)
              .toList();
      array.removeAll().addAll(all);
    }
  }

  private void labels(JsonNode was, ObjectNode news) {
    if (news.has("labels")) {
      List<Map.Entry<JsonNode, JsonNode>> all =
          Stream.concat(
                  ranked(was).filter(label -> !has("l" + label.getValue().get("id").asText())),
                  ranked(news))
              .sorted(Comparator.comparingDouble(label -> label.getKey().asDouble()))
              .toList();
      news.putArray("ranks").addAll(all.stream().map(Map.Entry::getKey).toList());
      news.putArray("labels").addAll(all.stream().map(Map.Entry::getValue).toList());
    }
  }

  private static Stream<Map.Entry<JsonNode, JsonNode>> ranked(JsonNode type) {
    return IntStream.range(0, type.get("labels").size())
        .mapToObj(i -> Map.entry(type.get("ranks").get(i), type.get("labels").get(i)));
  }

  /** A stamp has a word for every attnum, also for those of dropped columns. */
  private Optional<String> stamp(JsonNode was, JsonNode news) {
    List<String> stamp = new ArrayList<>(words(was));
    List<String> changed = words(news);
    List<Integer> numbers =
        Objects.requireNonNull(pieces).stream()
            .filter(piece -> piece.startsWith("a"))
            .map(piece -> Integer.valueOf(piece.substring(1)))
            .sorted()
            .toList();
    if (numbers.size() != changed.size()) {
      return Optional.empty();
    }
    for (int i = 0; i < numbers.size(); i++) {
      if (numbers.get(i) > stamp.size()) {
        stamp.add(changed.get(i));
      } else {
        stamp.set(numbers.get(i) - 1, changed.get(i));
      }
    }
    return Optional.of(String.join(" ", stamp));
  }

  private static List<String> words(JsonNode table) {
    return table.has("stamp") ? Arrays.asList(table.get("stamp").asText().split(" ")) : List.of();
  }
}
