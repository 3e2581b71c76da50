package io.tailrace.core.selection;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;

/**
 * A dotted name in which {@code *} stands for any characters within one part. A bare part matches
 * in any letter case; a part in double quotes matches exactly, and may hold dots, commas and stars.
 *
 * @param canonical the same for all ways to type one pattern
 * @param parts one regular expression per part, in the syntax that Java and PostgreSQL share
 */
public record NamePattern(String text, String canonical, List<Pattern> parts) {
  private static final Pattern PART =
      Pattern.compile("\\G\\s*+(?:\"((?:[^\"]|\"\")++)\"|([^\".,]++))\\s*+([.,]|\\z)");
  private static final String ANY_CASE = "(?si)";

  /** All cases of each letter, by its {@link #fold}. Only the first two planes have any. */
  private static final Map<Integer, List<Integer>> CASES =
      IntStream.range(0, 0x20000)
          .filter(letter -> Character.isLowerCase(letter) || fold(letter) != letter)
          .boxed()
          .collect(Collectors.groupingBy(NamePattern::fold));

  /**
   * Reads a list, separated by commas, of names that have as many parts as one of the forms.
   *
   * @param forms such as {@code schema.table}
   */
  public static List<NamePattern> parseList(String key, String list, String... forms) {
    List<Integer> lengths = Stream.of(forms).map(form -> form.split("\\.", -1).length).toList();
    String expected = "' is not of the form " + String.join(" or ", forms);
    String text = list.strip();
    List<NamePattern> patterns = new ArrayList<>();
    List<String> parts = new ArrayList<>();
    Matcher part = PART.matcher(text);
    int start = 0;
    while (part.find()) {
      parts.add(part.group(1) != null ? '"' + part.group(1) + '"' : part.group(2).strip());
      if (part.group(3).equals(".")) {
        continue;
      }
      String name = text.substring(start, part.start(3)).strip();
      if (name.equals("*")) {
        parts = new ArrayList<>(Collections.nCopies(lengths.get(0), name));
      }
      if (!lengths.contains(parts.size())) {
        throw new ConfigException(key, list, "'" + name + expected);
      }
      patterns.add(of(name, parts));
      parts.clear();
      start = part.end();
    }
    if (start < text.length()) {
      throw new ConfigException(key, list, "'" + text.substring(start).strip() + expected);
    }
    return patterns;
  }

  private static NamePattern of(String text, List<String> parts) {
    return new NamePattern(
        text,
        parts.stream()
            .map(part -> isQuoted(part) ? part : part.toLowerCase(Locale.ROOT))
            .collect(Collectors.joining(".")),
        parts.stream().map(part -> isQuoted(part) ? exact(part) : bare(part)).toList());
  }

  private static boolean isQuoted(String part) {
    return part.startsWith("\"");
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

  /**
   * The parts for PostgreSQL, which ignores the case of ASCII letters only in a name.
   *
   * @param storable whether the database's encoding has a character
   */
  public List<String> expressions(Predicate<String> storable) {
    return parts.stream()
        .map(Pattern::pattern)
        .map(part -> part.startsWith(ANY_CASE) ? spellCases(part, storable) : part)
        .toList();
  }

  private static String spellCases(String bare, Predicate<String> storable) {
    StringBuilder spelled = new StringBuilder(ANY_CASE);
    for (int letter : bare.codePoints().skip(ANY_CASE.length()).toArray()) {
      List<String> cases =
          CASES.getOrDefault(fold(letter), List.of()).stream()
              .map(Character::toString)
              .filter(storable)
              .toList();
      // No brackets, since in SQL_ASCII each byte is a character.
      boolean ascii = cases.stream().allMatch(it -> it.charAt(0) < 128);
      spelled.append(ascii ? Character.toString(letter) : "(?:" + String.join("|", cases) + ")");
    }
    return spelled.toString();
  }

  /** As {@link Pattern#UNICODE_CASE} compares letters. */
  private static int fold(int letter) {
    return Character.toLowerCase(Character.toUpperCase(letter));
  }

  private static Pattern exact(String quoted) {
    String name = quoted.substring(1, quoted.length() - 1).replace("\"\"", "\"");
    return Pattern.compile("(?s)^" + escape(name) + "$");
  }

  private static Pattern bare(String glob) {
    return Pattern.compile(
        ANY_CASE + "^" + escape(glob).replace("\\*", ".*") + "$", Pattern.UNICODE_CASE);
  }

  private static String escape(String name) {
    return name.replaceAll("[\\\\^$.|?*+()\\[\\]{}]", "\\\\$0");
  }
}
