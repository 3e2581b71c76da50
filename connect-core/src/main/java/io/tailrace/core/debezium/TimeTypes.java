package io.tailrace.core.debezium;

import io.tailrace.core.debezium.FieldType.Inexact;
import io.tailrace.core.model.TypeName;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.connect.data.SchemaBuilder;

/** Dates, times and intervals, from PostgreSQL's ISO date style and its own interval style. */
final class TimeTypes {
  static final FieldType DATE =
      FieldType.of(SchemaBuilder::int32, TimeTypes::days).named(DebeziumNames.DATE);
  static final FieldType ZONED_TIME =
      FieldType.of(SchemaBuilder::string, TimeTypes::zonedTime).named(DebeziumNames.ZONED_TIME);
  static final FieldType ZONED_TIMESTAMP =
      FieldType.of(SchemaBuilder::string, TimeTypes::zonedTimestamp)
          .named(DebeziumNames.ZONED_TIMESTAMP);
  static final FieldType INTERVAL =
      FieldType.of(SchemaBuilder::int64, TimeTypes::duration).named(DebeziumNames.MICRO_DURATION);

  private static final long MICROS_PER_DAY = 86_400_000_000L;
  private static final String INFINITY = "infinity";
  private static final String MINUS_INFINITY = "-infinity";
  private static final String ERA = " BC";
  private static final Pattern DURATION =
      Pattern.compile(
          "(?:([-+]?\\d+) years? ?)?(?:([-+]?\\d+) mons? ?)?(?:([-+]?\\d+) days? ?)?"
              + "(?:([-+]?)(\\d+):(\\d\\d):(\\d\\d(?:\\.\\d+)?))?");

  private TimeTypes() {}

  static FieldType time(TypeName type) {
    return fitsMillis(type)
        ? FieldType.of(SchemaBuilder::int32, text -> (int) (clock(text, 0, text.length()) / 1000))
            .named(DebeziumNames.TIME)
        : FieldType.of(SchemaBuilder::int64, text -> clock(text, 0, text.length()))
            .named(DebeziumNames.MICRO_TIME);
  }

  static FieldType timestamp(TypeName type) {
    int unit = fitsMillis(type) ? 1000 : 1;
    return FieldType.of(SchemaBuilder::int64, text -> sinceEpoch(text, unit))
        .named(fitsMillis(type) ? DebeziumNames.TIMESTAMP : DebeziumNames.MICRO_TIMESTAMP);
  }

  /** Whether Debezium's adaptive mode counts this time or timestamp in milliseconds. */
  private static boolean fitsMillis(TypeName type) {
    return type.modifier(0, 6) <= 3;
  }

  private static int days(String text) {
    return switch (text) {
      case INFINITY -> DebeziumNames.LAST_DAY;
      case MINUS_INFINITY -> DebeziumNames.FIRST_DAY;
      default -> Math.toIntExact(date(text).toEpochDay());
    };
  }

  private static Object sinceEpoch(String text, int microsPerUnit) {
    if (text.endsWith(INFINITY)) {
      return text.equals(INFINITY) ? DebeziumNames.LAST_TIME : DebeziumNames.FIRST_TIME;
    }
    long day = Math.multiplyExact(date(text).toEpochDay(), MICROS_PER_DAY / microsPerUnit);
    long units =
        Math.addExact(day, clock(text, text.indexOf(' ') + 1, endWithoutEra(text)) / microsPerUnit);
    return DebeziumNames.isInfinite(units) ? Inexact.NONE : units;
  }

  private static String zonedTime(String text) {
    int zone = startOfZone(text, 0);
    LocalTime time = LocalTime.ofNanoOfDay(clock(text, 0, zone) * 1000);
    return DateTimeFormatter.ISO_OFFSET_TIME.format(
        OffsetTime.of(time, ZoneOffset.of(text.substring(zone))));
  }

  private static String zonedTimestamp(String text) {
    if (text.endsWith(INFINITY)) {
      return text;
    }
    if (text.endsWith("+00") && text.indexOf(' ') == 10) {
      return text.substring(0, text.length() - 3).replace(' ', 'T') + 'Z';
    }
    int clock = text.indexOf(' ') + 1;
    int zone = startOfZone(text, clock);
    LocalTime time = LocalTime.ofNanoOfDay(clock(text, clock, zone) * 1000);
    ZoneOffset offset = ZoneOffset.of(text.substring(zone, endWithoutEra(text)));
    return DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(
        OffsetDateTime.of(date(text), time, offset));
  }

  /** Months count 30 days, as when PostgreSQL compares intervals. */
  private static Object duration(String text) {
    Matcher parts = DURATION.matcher(text);
    if (!parts.matches()) {
      return Inexact.NONE;
    }
    long days = (number(parts, 1) * 12 + number(parts, 2)) * 30 + number(parts, 3);
    long time = 0;
    if (parts.group(5) != null) {
      long whole = Math.multiplyExact(number(parts, 5) * 60 + number(parts, 6), 60_000_000L);
      time =
          Math.addExact(whole, new BigDecimal(parts.group(7)).movePointRight(6).longValueExact());
    }
    long micros =
        Math.addExact(
            Math.multiplyExact(days, MICROS_PER_DAY), "-".equals(parts.group(4)) ? -time : time);
    return text.indexOf(' ') < 0 ? micros : new Inexact(micros, true);
  }

  private static long number(Matcher parts, int group) {
    return parts.group(group) == null ? 0 : Long.parseLong(parts.group(group));
  }

  /** The date that a text starts with, in the era that it ends with. */
  private static LocalDate date(String text) {
    int dash = text.indexOf('-');
    int year = digits(text, 0, dash);
    return LocalDate.of(
        text.endsWith(ERA) ? 1 - year : year,
        digits(text, dash + 1, dash + 3),
        digits(text, dash + 4, dash + 6));
  }

  /** The microseconds of {@code hh:mm:ss.ffffff}, which may be 24:00:00. */
  private static long clock(String text, int start, int end) {
    long seconds =
        digits(text, start, start + 2) * 3600L
            + digits(text, start + 3, start + 5) * 60L
            + digits(text, start + 6, start + 8);
    int fractionDigits = Math.max(0, end - start - 9);
    if (fractionDigits > 6) {
      throw new NumberFormatException("more than microseconds");
    }
    long fraction = fractionDigits == 0 ? 0 : digits(text, start + 9, end);
    for (int i = fractionDigits; i < 6; i++) {
      fraction *= 10;
    }
    return seconds * 1_000_000 + fraction;
  }

  private static int digits(String text, int start, int end) {
    if (start >= end || end > text.length()) {
      throw new NumberFormatException("not a date or time");
    }
    return Integer.parseUnsignedInt(text, start, end, 10);
  }

  private static int startOfZone(String text, int from) {
    int sign = Math.max(text.indexOf('+', from), text.indexOf('-', from));
    if (sign < 0) {
      throw new NumberFormatException("no offset");
    }
    return sign;
  }

  private static int endWithoutEra(String text) {
    return text.length() - (text.endsWith(ERA) ? ERA.length() : 0);
  }
}
