package io.tailrace.testing.cockroach.standin;

import io.tailrace.testing.standin.Cursor;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The tokens of one statement. */
final class Tokens extends Cursor {
  private static final Pattern TOKEN =
      Pattern.compile(
          "'(?:[^']++|'')*+'|\"(?:[^\"]++|\"\")*+\"|\\$\\d+|-?\\d+(?:\\.\\d+)?(?:[eE][-+]?\\d+)?"
              + "|\\w+|::|\\S");

  private final String sql;
  private final List<@Nullable String> parameters;

  Tokens(String sql, List<@Nullable String> parameters) {
    super(TOKEN, sql);
    this.sql = sql;
    this.parameters = parameters;
  }

  void end() {
    if (!atEnd()) {
      throw refusal();
    }
  }

  String name() {
    String token = next();
    if (token.startsWith("\"")) {
      return unquote(token);
    }
    if (!Character.isLetter(token.charAt(0))) {
      throw refusal();
    }
    return token.toLowerCase(Locale.ROOT);
  }

  /** The parts of a dotted name. */
  List<String> path() {
    List<String> parts = new ArrayList<>(List.of(name()));
    while (accept(".")) {
      parts.add(name());
    }
    return parts;
  }

  /** A literal or a parameter in text form, without its casts; null for NULL. */
  @Nullable String value() {
    String token = next();
    String value;
    if (token.startsWith("'")) {
      value = unquote(token);
    } else if (token.startsWith("$")) {
      value = parameters.get(Integer.parseInt(token.substring(1)) - 1);
    } else if (token.equalsIgnoreCase("null")) {
      value = null;
    } else if (token.matches("(?i)-?\\d.*|true|false")) {
      value = token.toLowerCase(Locale.ROOT);
    } else {
      throw refusal();
    }
    while (accept("::")) {
      type();
    }
    return value;
  }

  String text() {
    String value = value();
    if (value == null) {
      throw refusal();
    }
    return value;
  }

  /** A type as written, such as {@code DECIMAL(12,2)[]}, without any schema. */
  String type() {
    List<String> path = path();
    StringBuilder type = new StringBuilder(path.get(path.size() - 1));
    if (sees("(")) {
      type.append('(').append(String.join(",", parenthesized(this::next))).append(')');
    }
    return type.append(accept("[]") ? "[]" : "").toString();
  }

  @Override
  public SqlError refusal() {
    return SqlError.unknown(sql);
  }

  private static String unquote(String token) {
    String quote = token.substring(0, 1);
    return token.substring(1, token.length() - 1).replace(quote + quote, quote);
  }
}
