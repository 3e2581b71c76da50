package io.tailrace.sink.postgres.config;

import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigException;

/** Reads a list such as {@code dbo:public, "Sales, EU":sales}. */
final class SchemaMapping {
  private static final String NAME = "\\s*+(\"(?:[^\"]|\"\")++\"|[^\",:=]++)\\s*+";
  private static final Pattern PAIR = Pattern.compile("\\G" + NAME + "[:=]" + NAME + "(?:,|\\z)");

  private SchemaMapping() {}

  static Map<String, String> parse(String key, String list) {
    String text = list.strip();
    Map<String, String> schemas = new HashMap<>();
    Matcher pair = PAIR.matcher(text);
    int end = 0;
    while (pair.find()) {
      String source = unquote(pair.group(1));
      String target = unquote(pair.group(2));
      if (Naming.isReserved(target) || target.equals("information_schema")) {
        throw new ConfigException(key, list, "the schema " + target + " is reserved");
      }
      if (schemas.put(source, target) != null) {
        throw new ConfigException(key, list, "the schema " + source + " is mapped twice");
      }
      end = pair.end();
    }
    if (end < text.length()) {
      throw new ConfigException(
          key, list, "expected source:target at \"" + text.substring(end).strip() + '"');
    }
    return schemas;
  }

  private static String unquote(String name) {
    return name.startsWith("\"")
        ? name.substring(1, name.length() - 1).replace("\"\"", "\"")
        : name.strip();
  }
}
