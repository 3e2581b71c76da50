package io.tailrace.sink.postgres.schema.translate;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Where the names of objects stand in the text of a type's values. */
public sealed interface ValueForm {

  /** Gives the text that is to stand for one name. */
  @FunctionalInterface
  interface Rewriter<E extends Exception> {
    String rewrite(RegType type, String name) throws E;
  }

  <E extends Exception> String rewrite(String text, Rewriter<E> rewriter) throws E;

  Stream<RegType> types();

  default boolean holdsOids() {
    return types().anyMatch(type -> type != RegType.NAME);
  }

  /** The whole value is a name. */
  record Name(RegType type) implements ValueForm {
    @Override
    public <E extends Exception> String rewrite(String text, Rewriter<E> rewriter) throws E {
      return rewriter.rewrite(type, text);
    }

    @Override
    public Stream<RegType> types() {
      return Stream.of(type);
    }
  }

  /** An array of any number of dimensions. */
  record Array(ValueForm element) implements ValueForm {
    @Override
    public <E extends Exception> String rewrite(String text, Rewriter<E> rewriter) throws E {
      int at = Math.max(0, text.indexOf('{'));
      StringBuilder result = new StringBuilder().append(text, 0, at);
      while (at < text.length()) {
        if ("{,}".indexOf(text.charAt(at)) >= 0) {
          result.append(text.charAt(at++));
          continue;
        }
        Token token = Token.read(text, at, ",}");
        boolean isNull = text.charAt(at) != '"' && token.value().equals("NULL");
        result.append(isNull ? "NULL" : Token.quote(element.rewrite(token.value(), rewriter)));
        at = token.end();
      }
      return result.toString();
    }

    @Override
    public Stream<RegType> types() {
      return element.types();
    }
  }

  /** A composite value. An attribute that holds no names has no form. */
  record Composite(List<Optional<ValueForm>> attributes) implements ValueForm {
    @Override
    public <E extends Exception> String rewrite(String text, Rewriter<E> rewriter) throws E {
      StringBuilder result = new StringBuilder();
      int at = 0;
      for (Optional<ValueForm> attribute : attributes) {
        if (at >= text.length() - 1) {
          break;
        }
        result.append(text.charAt(at++));
        Token token = Token.read(text, at, ",)");
        result.append(
            attribute.isEmpty() || token.end() == at
                ? text.substring(at, token.end())
                : Token.quote(attribute.get().rewrite(token.value(), rewriter)));
        at = token.end();
      }
      return result.append(text, at, text.length()).toString();
    }

    @Override
    public Stream<RegType> types() {
      return attributes.stream().flatMap(Optional::stream).flatMap(ValueForm::types);
    }
  }

  /** An element or an attribute without its quotes, and where it ends in the text. */
  record Token(String value, int end) {
    static Token read(String text, int start, String delimiters) {
      StringBuilder value = new StringBuilder();
      boolean quoted = false;
      int at = start;
      for (; at < text.length() && (quoted || delimiters.indexOf(text.charAt(at)) < 0); at++) {
        char next = text.charAt(at);
        if ((next == '\\' && at + 1 < text.length()) || (quoted && text.startsWith("\"\"", at))) {
          value.append(text.charAt(++at));
        } else if (next == '"') {
          quoted = !quoted;
        } else {
          value.append(next);
        }
      }
      return new Token(value.toString(), at);
    }

    static String quote(String value) {
      return '"' + value.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }
  }
}
