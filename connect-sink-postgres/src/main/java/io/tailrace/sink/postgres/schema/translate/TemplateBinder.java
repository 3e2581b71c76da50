package io.tailrace.sink.postgres.schema.translate;

import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.config.Naming;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.Template;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Turns SQL text as the source's server wrote it into a {@link Template}. That server spells
 * keywords in upper case and qualifies every name outside pg_catalog, so words are enough to go by.
 */
public final class TemplateBinder {
  private static final Pattern TOKEN =
      Pattern.compile(
          String.join(
                  "|",
                  "(?<body>\\$(?<tag>\\w*)\\$.*?\\$\\k<tag>\\$)",
                  "(?<constant>'(?:[^']++|'')*+')(?=::(?<type>(?:W)(?:\\.(?:W))?+)(?<array>\\[)?|)",
                  "(?<phrase>(?:with|without) time zone|double precision|(?:character|bit) varying)",
                  "OPERATOR\\((?<home>W)\\.(?<operator>[^)]++)\\)",
                  "(?<first>W)(?:\\.(?<second>W))?+",
                  "\\d[\\w.]*+")
              .replace("W", Place.WORD),
          Pattern.DOTALL);
  private static final Pattern NAME =
      Pattern.compile("(W)\\.(W)".replace("W", Place.WORD), Pattern.DOTALL);
  private static final Pattern NOT_A_COLUMN_AFTER = Pattern.compile("(?:::|COLLATE |USING |[.=])$");

  private final Naming naming;
  private final Map<Place, String> objects = new HashMap<>();
  private final Map<Place, String> sequences = new HashMap<>();
  private final Map<String, String> extensionSchemas = new HashMap<>();
  private final Map<String, Map<String, Long>> labels = new HashMap<>();
  private final Map<String, String> columns = new HashMap<>();

  TemplateBinder(Naming naming) {
    this.naming = naming;
  }

  /** A qualified name in a text, and what sort of object it can stand for there. */
  public record Mention(Sort sort, Place name) {}

  public enum Sort {
    FUNCTION,
    OPERATOR,
    OTHER
  }

  /** What an expression or an index's definition names outside pg_catalog. */
  public static List<Mention> mentions(String sql) {
    List<Mention> mentions = new ArrayList<>();
    Matcher token = TOKEN.matcher(sql);
    while (token.find()) {
      if (token.group("operator") != null) {
        mentions.add(mention(Sort.OPERATOR, token.group("home"), token.group("operator")));
      } else if (token.group("second") != null) {
        boolean call = sql.startsWith("(", token.end()) && !sql.startsWith("::", token.start() - 2);
        mentions.add(
            mention(
                call ? Sort.FUNCTION : Sort.OTHER, token.group("first"), token.group("second")));
      } else if (token.group("type") != null && token.group("type").startsWith("reg")) {
        mentions.addAll(mentions(value(token.group("constant"))));
      }
    }
    mentions.removeIf(mention -> mention.name().schema().equals("pg_catalog"));
    return mentions;
  }

  private static Mention mention(Sort sort, String schema, String name) {
    return new Mention(sort, new Place(Place.unquote(schema), Place.unquote(name)));
  }

  /** Lets a name stand for an object, unless it stands for another already. */
  void object(Place name, String id) {
    objects.putIfAbsent(name, id);
  }

  /** The same for a sequence, whose name a type or a function may have too. */
  void sequence(Place name, String id) {
    sequences.putIfAbsent(name, id);
  }

  /** Takes the names in this schema that stand for nothing else to be an extension's members. */
  void extension(String schema, String id) {
    extensionSchemas.putIfAbsent(schema, id);
  }

  void label(String type, String name, long id) {
    labels.computeIfAbsent(type, absent -> new HashMap<>()).put(name, id);
  }

  void column(String table, String name, long id) {
    columns.put(name, Template.member(table, id));
  }

  String bind(String sql) {
    Matcher token = TOKEN.matcher(sql);
    StringBuilder template = new StringBuilder();
    int end = 0;
    while (token.find()) {
      template.append(sql, end, token.start());
      end = token.end();
      if (token.group("constant") != null) {
        template.append(constant(token));
      } else if (token.group("operator") != null) {
        template.append(operator(token));
      } else if (token.group("second") != null) {
        template.append(qualified(token.group("first"), token.group("second")));
      } else if (token.group("first") != null) {
        String before = sql.substring(Math.max(0, token.start() - 8), token.start());
        template.append(word(token.group(), before, end < sql.length() ? sql.charAt(end) : ' '));
      } else {
        template.append(token.group());
      }
    }
    return template.append(sql, end, sql.length()).toString();
  }

  private String constant(Matcher token) {
    String constant = token.group("constant");
    String type = token.group("type");
    String value = value(constant);
    RegType names = type == null ? null : RegType.named(type).orElse(null);
    if (names != null) {
      return (token.group("array") == null
              ? find(sequences, value).or(() -> find(objects, value))
              : Optional.<String>empty())
          .map(Template::nameLiteral)
          .orElseGet(() -> respelled(names, constant, token.group("array") != null));
    }
    if (type == null || token.group("array") != null) {
      return constant;
    }
    return find(objects, type)
        .flatMap(
            id ->
                Optional.ofNullable(labels.getOrDefault(id, Map.of()).get(value))
                    .map(label -> Template.memberLiteral(id, label)))
        .orElse(constant);
  }

  /** A constant that names what the source does not tie to an id, in the target's spelling. */
  private String respelled(RegType type, String constant, boolean array) {
    ValueForm name = new ValueForm.Name(type);
    ValueForm form = array ? new ValueForm.Array(name) : name;
    return naming.equals(Naming.SAME)
        ? constant
        : Quote.literal(form.rewrite(value(constant), (unused, text) -> respelled(type, text)));
  }

  private String respelled(RegType type, String text) {
    if (type == RegType.REGNAMESPACE) {
      return text.matches(Place.WORD) ? Quote.name(naming.schema(Place.unquote(text))) : text;
    }
    return NAME.matcher(text)
        .replaceAll(
            name ->
                Matcher.quoteReplacement(
                    Quote.name(
                        naming.schema(Place.unquote(name.group(1))),
                        naming.name(Place.unquote(name.group(2))))));
  }

  private static String value(String constant) {
    return constant.substring(1, constant.length() - 1).replace("''", "'");
  }

  private String operator(Matcher token) {
    String extension = extensionSchemas.get(Place.unquote(token.group("home")));
    return extension == null
        ? token.group()
        : "OPERATOR(" + Template.schemaOf(extension) + '.' + token.group("operator") + ')';
  }

  private Optional<String> find(Map<Place, String> among, String qualified) {
    Matcher name = NAME.matcher(qualified);
    return name.matches() ? find(among, name.group(1), name.group(2)) : Optional.empty();
  }

  private Optional<String> find(Map<Place, String> among, String schema, String name) {
    return Optional.ofNullable(among.get(new Place(Place.unquote(schema), Place.unquote(name))));
  }

  private String qualified(String first, String second) {
    Optional<String> object = find(objects, first, second).or(() -> find(sequences, first, second));
    if (object.isPresent()) {
      return Template.name(object.get());
    }
    String extension = extensionSchemas.get(Place.unquote(first));
    if (extension != null) {
      return Template.schemaOf(extension) + '.' + second;
    }
    return first.equals("pg_catalog") ? first + '.' + second : fold(first) + '.' + fold(second);
  }

  private String word(String word, String before, char next) {
    if (NOT_A_COLUMN_AFTER.matcher(before).find()) {
      return before.endsWith(".") ? fold(word) : word;
    }
    boolean keyword = word.charAt(0) != '"' && !word.equals(word.toLowerCase(Locale.ROOT));
    String column = keyword || next == '(' || next == '=' ? null : columns.get(Place.unquote(word));
    return column == null ? fold(word) : column;
  }

  private String fold(String word) {
    return word.charAt(0) == '"' ? Quote.name(naming.name(Place.unquote(word))) : word;
  }
}
