package io.tailrace.sink.postgres.debezium.decode;

import static java.util.Map.entry;

import io.tailrace.core.debezium.DebeziumNames;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.Map;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.jspecify.annotations.Nullable;

/**
 * A date, time, timestamp or interval that is sent as a count.
 *
 * @param perDay how many of the count's units make a day
 */
record TimeField(String columnType, long perDay) {
  private static final int LAST_YEAR = 5_874_897;
  private static final long SECONDS = 86_400;
  private static final long MILLIS = SECONDS * 1000;
  private static final long MICROS = MILLIS * 1000;
  private static final long NANOS = MICROS * 1000;

  static final String TIME = "time without time zone";
  static final String TIMESTAMP = "timestamp without time zone";
  static final TimeField DAYS = new TimeField("date", 1);
  static final TimeField DURATION = new TimeField("interval", MICROS);

  private static final Map<String, TimeField> BY_NAME =
      Map.ofEntries(
          entry(DebeziumNames.DATE, DAYS),
          entry(Date.LOGICAL_NAME, new TimeField("date", MILLIS)),
          entry(DebeziumNames.TIME, new TimeField(TIME, MILLIS)),
          entry(Time.LOGICAL_NAME, new TimeField(TIME, MILLIS)),
          entry(DebeziumNames.MICRO_TIME, new TimeField(TIME, MICROS)),
          entry("io.debezium.time.NanoTime", new TimeField(TIME, NANOS)),
          entry(DebeziumNames.TIMESTAMP, new TimeField(TIMESTAMP, MILLIS)),
          entry(Timestamp.LOGICAL_NAME, new TimeField(TIMESTAMP, MILLIS)),
          entry(DebeziumNames.MICRO_TIMESTAMP, new TimeField(TIMESTAMP, MICROS)),
          entry("io.debezium.time.NanoTimestamp", new TimeField(TIMESTAMP, NANOS)),
          entry(DebeziumNames.MICRO_DURATION, DURATION),
          entry("io.debezium.time.NanoDuration", new TimeField("interval", NANOS)));

  static @Nullable TimeField named(@Nullable String schemaName) {
    return schemaName == null ? null : BY_NAME.get(schemaName);
  }

  String text(long count) {
    return switch (columnType) {
      case "date" -> date(Math.floorDiv(count, perDay));
      case TIMESTAMP -> timestamp(count);
      default -> (count < 0 ? "-" : "") + clock(Math.absExact(count));
    };
  }

  /** An ISO 8601 date or timestamp in PostgreSQL's spelling, which has eras and no signed years. */
  static String fromIso(String iso) {
    int dash = iso.indexOf('-', 1);
    if (dash < 0 || (iso.charAt(0) > '0' && iso.charAt(0) <= '9')) {
      return iso;
    }
    int year = Integer.parseInt(iso, 0, dash, 10);
    // Debezium spells its numbers for the infinities as dates, which lie beyond PostgreSQL's last.
    if (Math.abs(year) > LAST_YEAR) {
      return infinity(year);
    }
    String digits = Integer.toString(year > 0 ? year : 1 - year);
    return "0".repeat(Math.max(0, 4 - digits.length()))
        + digits
        + iso.substring(dash)
        + (year > 0 ? "" : " BC");
  }

  private static String date(long day) {
    if (day == DebeziumNames.LAST_DAY || day == DebeziumNames.FIRST_DAY) {
      return infinity(day);
    }
    return fromIso(LocalDate.ofEpochDay(day).toString());
  }

  private String timestamp(long count) {
    if (DebeziumNames.isInfinite(count)) {
      return infinity(count);
    }
    LocalDate day = LocalDate.ofEpochDay(Math.floorDiv(count, perDay));
    return fromIso(day + " " + clock(Math.floorMod(count, perDay)));
  }

  /** Hours may pass 23, as in an interval and at the end of a day. */
  private String clock(long count) {
    long perSecond = perDay / SECONDS;
    long minutes = count / perSecond / 60;
    long rest = count % (perSecond * 60);
    int scale = perDay == MILLIS ? 3 : perDay == MICROS ? 6 : 9;
    return (minutes < 600 ? "0" : "")
        + (minutes / 60)
        + (minutes % 60 < 10 ? ":0" : ":")
        + (minutes % 60)
        + (rest < perSecond * 10 ? ":0" : ":")
        + BigDecimal.valueOf(rest, scale).toPlainString();
  }

  private static String infinity(long sign) {
    return sign > 0 ? "infinity" : "-infinity";
  }
}
