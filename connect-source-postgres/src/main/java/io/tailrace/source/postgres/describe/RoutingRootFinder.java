package io.tailrace.source.postgres.describe;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.source.postgres.catalog.ObjectFacts;
import io.tailrace.source.postgres.catalog.PublicationStatus;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Finds the partition keys that go by oids, which no other database shares: an enum hashes by its
 * label's oid, and a {@code regclass} or its kin hashes and sorts by that of what it names. In
 * doubt a key does, since routing rows through the parent is always exact.
 *
 * @param all the facts about a table and all that it uses
 */
public record RoutingRootFinder(Map<String, ObjectFacts> all) {
  private static final Pattern OID_ALIAS = Pattern.compile("(reg[a-z]+|aclitem)(\\[])?");
  private static final Pattern HASH_CALL = Pattern.compile("\\bhash\\w*\\(");

  /** The type of any node in a tree: of a constant, a call's result, a cast or a row. */
  private static final Pattern NODE_TYPE = Pattern.compile(":\\w*type(?:id)? (\\d+)");

  /** The id of the highest table, from this one up, whose partition key goes by oids. */
  public Optional<String> root(PublicationStatus table) {
    String root = null;
    for (PublicationStatus.Member member : table.lineage()) {
      ObjectFacts level = all.get(member.id());
      if (level != null && level.isPartitioned() && goesByOids(level)) {
        root = member.id();
      }
    }
    return Optional.ofNullable(root);
  }

  private boolean goesByOids(ObjectFacts table) {
    JsonNode key = table.details().path("partitionKey");
    String tree = key.path("tree").asText();
    boolean hashes = tree.startsWith("h") || HASH_CALL.matcher(key.path("sql").asText()).find();
    if (tree.startsWith("l") && !tree.contains("{")) {
      return false;
    }
    Set<String> names = table.partitionColumns();
    Set<String> seen = new HashSet<>();
    return table.columns().stream()
            .filter(column -> names.contains(column.get("name").asText()))
            .anyMatch(column -> holdsOids(table, column.get("type"), hashes, seen))
        || NODE_TYPE
            .matcher(tree)
            .results()
            .anyMatch(type -> holdsOids(table, Long.parseLong(type.group(1)), hashes, seen));
  }

  private boolean holdsOids(ObjectFacts user, JsonNode type, boolean enumsCount, Set<String> seen) {
    long oid = type.get("oid").asLong();
    return oid < ExpressionAllowlist.FIRST_USER_OID
        ? OID_ALIAS.matcher(type.get("sql").asText()).matches()
        : holdsOids(user, oid, enumsCount, seen);
  }

  private boolean holdsOids(ObjectFacts user, long type, boolean enumsCount, Set<String> seen) {
    if (type < ExpressionAllowlist.FIRST_USER_OID) {
      return false;
    }
    String id =
        user.dependencies().stream()
            .filter(on -> on.type() == type)
            .map(ObjectFacts.Dependency::id)
            .filter(Objects::nonNull)
            .findAny()
            .orElse("t" + type);
    boolean extension = id.startsWith("e");
    if (extension || !seen.add(id)) {
      return false;
    }
    ObjectFacts facts = all.get(id);
    if (facts == null || !facts.kind().equals("type") || facts.details().hasNonNull("labels")) {
      return enumsCount;
    }
    return facts.details().findParents("modifier").stream()
        .anyMatch(member -> holdsOids(facts, member, enumsCount, seen));
  }
}
