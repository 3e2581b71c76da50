package io.tailrace.testing.standin;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** A parser's place among the tokens of some SQL. Whatever it does not expect is refused. */
public abstract class Cursor {
  private final Pattern token;
  private final List<String> tokens;
  private int place;

  /**
   * Stands before the first token.
   *
   * @param token matches any one token of the dialect
   */
  protected Cursor(Pattern token, String sql) {
    this.token = token;
    tokens = split(sql);
  }

  /** The error that the dialect has for a statement that the stand-in does not know. */
  public abstract RuntimeException refusal();

  public boolean atEnd() {
    return place == tokens.size();
  }

  /** Whether these words come next, whatever their case. */
  public boolean sees(String words) {
    int from = place;
    boolean seen = accept(words);
    place = from;
    return seen;
  }

  /** Steps over these words if all of them come next. */
  public boolean accept(String words) {
    // Most calls end here, which keeps statements of many rows quick.
    if (!words.regionMatches(true, 0, peek(), 0, peek().length())) {
      return false;
    }
    int from = place;
    for (String word : split(words)) {
      if (!peek().equalsIgnoreCase(word)) {
        place = from;
        return false;
      }
      place++;
    }
    return true;
  }

  public void expect(String words) {
    if (!accept(words)) {
      throw refusal();
    }
  }

  public <T> List<T> separatedBy(String separator, Supplier<T> item) {
    List<T> items = new ArrayList<>();
    do {
      items.add(item.get());
    } while (accept(separator));
    return items;
  }

  public <T> List<T> parenthesized(Supplier<T> item) {
    expect("(");
    List<T> items = separatedBy(",", item);
    expect(")");
    return items;
  }

  /** The next token, or nothing at the end. */
  protected String peek() {
    return atEnd() ? "" : tokens.get(place);
  }

  protected String next() {
    if (atEnd()) {
      throw refusal();
    }
    return tokens.get(place++);
  }

  /** The next few tokens, for a message. */
  protected String near() {
    return String.join(" ", tokens.subList(place, Math.min(place + 8, tokens.size())));
  }

  private List<String> split(String sql) {
    return token.matcher(sql).results().map(MatchResult::group).toList();
  }
}
