package io.tailrace.core.config;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigException;

/**
 * A dotted name in which {@code *} stands for any characters within one part. A bare part matches
 * in any letter case; a part in double quotes matches exactly, and may hold dots, commas and stars.
 *
 * @param parts one regular expression per part, in the syntax that Java and PostgreSQL share
 */
public record NamePattern(String text, List<Pattern> parts) {
  private static final Pattern PART =
      Pattern.compile("\\G\\s*+(?:\"((?:[^\"]|\"\")++)\"|([^\".,]++))\\s*+([.,]|\\z)");

  /**
   * Reads a list, separated by commas, of names that have as many parts as {@code form}.
   *
   * @param form such as {@code schema.table}
   */
  public static List<NamePattern> parseList(String key, String list, String form) {
    int length = form.split("\\.", -1).length;
    String text = list.strip();
    List<NamePattern> patterns = new ArrayList<>();
    List<Pattern> parts = new ArrayList<>();
    Matcher part = PART.matcher(text);
    int start = 0;
    while (part.find()) {
      parts.add(part.group(1) != null ? exact(part.group(1)) : bare(part.group(2).strip()));
      if (part.group(3).equals(".")) {
        continue;
      }
      String name = text.substring(start, part.start(3)).strip();
      if (name.equals("*")) {
        parts = new ArrayList<>(Collections.nCopies(length, parts.get(0)));
      }
      if (parts.size() != length) {
        throw new ConfigException(key, list, "'" + name + "' is not of the form " + form);
      }
      patterns.add(new NamePattern(name, List.copyOf(parts)));
      parts.clear();
      start = part.end();
    }
    if (start < text.length()) {
      throw new ConfigException(
          key, list, "'" + text.substring(start).strip() + "' is not of the form " + form);
    }
    return patterns;
  }

  /** Whether the names match this pattern's first parts. */
  public boolean matches(String... names) {
    for (int i = 0; i < names.length; i++) {
      if (!parts.get(i).matcher(names[i]).matches()) {
        return false;
      }
    }
    return true;
  }

  private static Pattern exact(String quoted) {
    return Pattern.compile("(?s)^" + escape(quoted.replace("\"\"", "\"")) + "$");
  }

  private static Pattern bare(String glob) {
    return Pattern.compile(
        "(?si)^" + escape(glob).replace("\\*", ".*") + "$", Pattern.UNICODE_CASE);
  }

  private static String escape(String name) {
    return name.replaceAll("[\\\\^$.|?*+()\\[\\]{}]", "\\\\$0");
  }
}
