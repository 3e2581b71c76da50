package io.tailrace.source.cockroach.row;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.tailrace.source.cockroach.catalog.ColumnType;
import io.tailrace.source.cockroach.feed.FeedJson;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Turns one JSON value into PostgreSQL's text for its type. No number passes through a double. A
 * string of a form not known here is passed on as it is, for PostgreSQL to accept or refuse.
 */
final class PostgresText {
  private static final Pattern OFFSET_TIME = Pattern.compile("-?\\d+-.*T.*[-+]\\d\\d(:\\d\\d)*");
  private static final Pattern BEFORE_CHRIST = Pattern.compile("(0000|-\\d+)(-.*)");

  private PostgresText() {}

  /** The value at the parser's token. Null stands for SQL NULL. */
  static @Nullable String read(JsonParser json, ColumnType type) throws IOException {
    if (json.hasToken(JsonToken.VALUE_NULL)) {
      return null;
    }
    return type.array() ? array(json, type.form()) : scalar(json, type.form());
  }

  private static String array(JsonParser json, ColumnType.Form form) throws IOException {
    if (!json.hasToken(JsonToken.START_ARRAY)) {
      throw new IOException("expected an array, found " + json.currentToken());
    }
    StringJoiner elements = new StringJoiner(",", "{", "}");
    while (json.nextToken() != JsonToken.END_ARRAY) {
      elements.add(
          json.hasToken(JsonToken.VALUE_NULL)
              ? "NULL"
              : '"' + scalar(json, form).replace("\\", "\\\\").replace("\"", "\\\"") + '"');
    }
    return elements.toString();
  }

  private static String scalar(JsonParser json, ColumnType.Form form) throws IOException {
    return switch (form) {
      case JSON, GEOJSON -> FeedJson.copy(json, UnaryOperator.identity());
      case VERBATIM -> text(json);
      case DECIMAL -> decimal(text(json));
      case BOOLEAN -> json.getBooleanValue() ? "t" : "f";
      case TIMESTAMP -> timestamp(text(json));
      case TIMESTAMPTZ -> instant(text(json));
      case VECTOR -> text(json).replace('[', '{').replace(']', '}');
    };
  }

  private static String text(JsonParser json) throws IOException {
    if (!json.currentToken().isScalarValue()) {
      throw new IOException("expected a single value, found " + json.currentToken());
    }
    return json.getText();
  }

  private static String decimal(String number) {
    boolean hasExponent = number.indexOf('E') > 0 || number.indexOf('e') > 0;
    return hasExponent ? new BigDecimal(number).toPlainString() : number;
  }

  private static String instant(String iso) {
    if (iso.endsWith("Z")) {
      return timestamp(iso.substring(0, iso.length() - 1) + "+00");
    }
    if (!OFFSET_TIME.matcher(iso).matches()) {
      return iso;
    }
    // ISO 8601 wants a sign before a year of more than four digits; CockroachDB writes none.
    OffsetDateTime time = OffsetDateTime.parse(iso.replaceFirst("^\\d{5}", "+$0"));
    String utc =
        time.withOffsetSameInstant(ZoneOffset.UTC).format(DateTimeFormatter.ISO_LOCAL_DATE_TIME);
    return timestamp(utc.replace("+", "") + "+00");
  }

  /** ISO 8601 calls 1 BC the year 0, which PostgreSQL does not have. */
  private static String timestamp(String iso) {
    String text = iso.replace('T', ' ');
    if (text.startsWith("0000") || text.startsWith("-")) {
      Matcher early = BEFORE_CHRIST.matcher(text);
      if (early.matches()) {
        int year = 1 - Integer.parseInt(early.group(1));
        return String.format(Locale.ROOT, "%04d%s BC", year, early.group(2));
      }
    }
    return text;
  }
}
