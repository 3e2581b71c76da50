package io.tailrace.core.model;

import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A PostgreSQL type as {@code format_type} spells it, taken apart.
 *
 * @param base without modifiers and brackets: {@code timestamp with time zone}
 * @param modifiers the length, or the precision and scale; empty if the type has none
 */
public record TypeName(String base, List<Integer> modifiers, boolean array) {
  private static final Pattern MODIFIERS = Pattern.compile("\\((\\d{1,9})(?:,(-?\\d{1,9}))?\\)");

  public static TypeName parse(String text) {
    boolean array = text.endsWith("[]");
    String element = array ? text.substring(0, text.length() - 2) : text;
    Matcher found = MODIFIERS.matcher(element);
    if (!found.find()) {
      return new TypeName(element, List.of(), array);
    }
    List<Integer> modifiers =
        Stream.of(found.group(1), found.group(2))
            .filter(Objects::nonNull)
            .map(Integer::valueOf)
            .toList();
    return new TypeName(found.replaceFirst(""), modifiers, array);
  }

  public TypeName element() {
    return new TypeName(base, modifiers, false);
  }

  public int modifier(int index, int absent) {
    return index < modifiers.size() ? modifiers.get(index) : absent;
  }
}
