package io.tailrace.postgres.description;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The names in a function's body that is a string. PostgreSQL looks them up only when it runs, and
 * records no dependency on them. This reads words, not syntax, so it finds more than is meant.
 *
 * @param pinned the function sets its own {@code search_path}
 * @param writes it has a statement that changes rows
 */
public record FunctionBody(Set<Name> names, boolean pinned, boolean writes) {
  private static final Pattern DEFINITION =
      Pattern.compile(
          "\n LANGUAGE (?!c\n|internal\n)(?<head>.*?)\nAS (?<tag>\\$\\w*\\$)(?<body>.*)\\k<tag>\\s*$",
          Pattern.DOTALL);

  /** Constants count as code, since they may be run or name a relation. */
  private static final Pattern TOKEN =
      Pattern.compile(
          ("(?<lead>::\\s*+|\\b(?i:from|join)\\s++)?"
                  + "(?:(?<schema>W)\\s*+\\.\\s*+)?(?<name>W)(?<call>\\s*+\\()?")
              .replace("W", "\"(?:[^\"'\n]++|\"\")++\"|[\\p{L}_][\\p{L}\\p{N}_$]*+"));

  private static final Pattern CONSTANT_OR_COMMENT =
      Pattern.compile("('[^']*+')|--[^\n]*+|/\\*.*?\\*/", Pattern.DOTALL);
  private static final Pattern CAPITAL = Pattern.compile("[A-Z]");
  private static final Pattern WRITE =
      Pattern.compile(
          "(?i)\\b(?:(?:insert|merge)\\s+into|delete\\s+from|update\\s+(?:\\S+\\s+){1,4}set)\\b");

  /** How a name stands in the text. */
  public enum Use {
    CALL,
    TYPE_OR_RELATION,
    /** It may as well be a variable, a column or a keyword. */
    WORD
  }

  /**
   * An unquoted name.
   *
   * @param schema empty if it has none
   */
  public record Name(String schema, String name, Use use) {}

  /** Empty for a compiled function, and for a body that the server has parsed. */
  public static Optional<FunctionBody> of(String definition) {
    Matcher parts = DEFINITION.matcher(definition);
    if (!parts.find()) {
      return Optional.empty();
    }
    String body =
        CONSTANT_OR_COMMENT
            .matcher(parts.group("body"))
            .replaceAll(found -> found.group(1) == null ? " " : "$1");
    List<Name> names = new ArrayList<>();
    for (Matcher token = TOKEN.matcher(body); token.find(); ) {
      String schema = token.group("schema");
      Use use = token.group("lead") == null ? Use.WORD : Use.TYPE_OR_RELATION;
      names.add(
          new Name(
              schema == null ? "" : unquote(schema),
              unquote(token.group("name")),
              token.group("call") == null ? use : Use.CALL));
    }
    return Optional.of(
        new FunctionBody(
            new LinkedHashSet<>(names),
            parts.group("head").contains("\n SET search_path TO "),
            WRITE.matcher(body).find()));
  }

  /** The server folds only ASCII letters. */
  private static String unquote(String word) {
    return word.charAt(0) == '"'
        ? word.substring(1, word.length() - 1).replace("\"\"", "\"")
        : CAPITAL.matcher(word).replaceAll(it -> Character.toString(it.group().charAt(0) + 32));
  }
}
