package io.tailrace.source.mssql.row;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.source.mssql.config.SqlServerSettings;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads one column's text, and lets nothing pass unannounced that PostgreSQL cannot hold. */
final class TextReader {
  private static final Logger LOG = LoggerFactory.getLogger(TextReader.class);
  private static final char REPLACEMENT = '\uFFFD';

  private final String label;
  private final boolean key;
  private final SqlServerSettings.InvalidText policy;
  private final AtomicBoolean announced = new AtomicBoolean();

  TextReader(String label, boolean key, SqlServerSettings.InvalidText policy) {
    this.label = label;
    this.key = key;
    this.policy = policy;
  }

  /** From the bytes, because decoding half a surrogate pair swallows the next character. */
  @Nullable String unicode(ResultSet row, int column) throws SQLException {
    byte[] bytes = row.getBytes(column);
    if (bytes == null) {
      return null;
    }
    // By hand, as the JDK's UTF-16 decoder has no fast path.
    char[] units = new char[bytes.length / 2];
    boolean surrogates = false;
    for (int i = 0; i < units.length; i++) {
      units[i] = (char) ((bytes[2 * i] & 0xFF) | (bytes[2 * i + 1] << 8));
      surrogates |= Character.isSurrogate(units[i]);
    }
    String text = new String(units);
    return withoutNul(surrogates ? withWholePairs(text) : text);
  }

  private String withWholePairs(String text) {
    StringBuilder whole = new StringBuilder(text.length());
    text.codePoints()
        .map(
            c -> Character.getType(c) == Character.SURROGATE ? replace("half a surrogate pair") : c)
        .forEach(whole::appendCodePoint);
    return whole.toString();
  }

  /** From the bytes, because only they tell a stored U+FFFD from one that stands for bad ones. */
  @Nullable String utf8(ResultSet row, int column) throws SQLException {
    byte[] bytes = row.getBytes(column);
    if (bytes == null) {
      return null;
    }
    String text = new String(bytes, UTF_8);
    if (text.indexOf(REPLACEMENT) >= 0 && !Arrays.equals(text.getBytes(UTF_8), bytes)) {
      replace("a byte sequence that is not UTF-8");
    }
    return withoutNul(text);
  }

  /** No code page has U+FFFD, so the driver has put it in the place of an undefined byte. */
  @Nullable String codePage(ResultSet row, int column) throws SQLException {
    String text = row.getString(column);
    if (text != null && text.indexOf(REPLACEMENT) >= 0) {
      replace("a byte that its code page does not define");
    }
    return text == null ? null : withoutNul(text);
  }

  private String withoutNul(String text) {
    return text.indexOf(0) < 0 ? text : text.replace('\0', replace("a NUL character"));
  }

  private char replace(String what) {
    String cause = "Column " + label + " holds " + what + ", which PostgreSQL cannot store.";
    if (key) {
      throw UnreadableTableException.value(
          cause + " Replacing it could merge two keys: change the key, or exclude the table.");
    } else if (policy == SqlServerSettings.InvalidText.FAIL) {
      throw UnreadableTableException.value(
          cause + " Correct the value, or set " + SqlServerSettings.INVALID_TEXT + "=replace.");
    } else if (!announced.getAndSet(true)) {
      LOG.warn("{} It and any others in this column become U+FFFD.", cause);
    }
    return REPLACEMENT;
  }
}
