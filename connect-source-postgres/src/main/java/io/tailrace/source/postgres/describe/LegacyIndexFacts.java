package io.tailrace.source.postgres.describe;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The triggers of release 0.1.0 put an index's options and traits in front of its trees. Their
 * events may still be unread, and they serve on where the connector may not upgrade them.
 */
final class LegacyIndexFacts {
  /** The access method, the options, the other traits with an exclusion's operators, the trees. */
  private static final Pattern TREE =
      Pattern.compile("(\\d+)(?: \\{([^{}]*)})?([^({]*(?:\\{[\\d,]+})?)(.*)", Pattern.DOTALL);

  private static final Pattern OPTION = Pattern.compile("\\w+=[^,\"]*");

  private LegacyIndexFacts() {}

  /** Gives the details the form that describe-tables.sql has. */
  static void upgrade(ObjectNode details) {
    ObjectNode definition = (ObjectNode) details.get("definition");
    ArrayNode options = details.putArray("options");
    Matcher parts = TREE.matcher(definition.get("tree").asText());
    if (parts.matches()) {
      if (parts.group(2) != null) {
        OPTION.matcher(parts.group(2)).results().forEach(option -> options.add(option.group()));
      }
      definition.put("traits", parts.group(1) + parts.group(3).stripTrailing());
      definition.put("tree", parts.group(4).strip());
    }
  }
}
