package io.tailrace.source.mssql.row;

import io.tailrace.source.mssql.config.SqlServerSettings;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads one column's times, through java.time only, so that the JVM's zone plays no part. */
final class TimeReader {
  private static final Logger LOG = LoggerFactory.getLogger(TimeReader.class);

  private final String label;
  private final AtomicBoolean announced = new AtomicBoolean();

  TimeReader(String label) {
    this.label = label;
  }

  static @Nullable String date(ResultSet row, int column) throws SQLException {
    LocalDate value = row.getObject(column, LocalDate.class);
    return value == null ? null : value.toString();
  }

  @Nullable String time(ResultSet row, int column) throws SQLException {
    LocalTime value = row.getObject(column, LocalTime.class);
    return value == null ? null : append(new StringBuilder(), value).toString();
  }

  @Nullable String timestamp(ResultSet row, int column) throws SQLException {
    LocalDateTime value = row.getObject(column, LocalDateTime.class);
    if (value == null) {
      return null;
    }
    StringBuilder text = new StringBuilder(32).append(value.toLocalDate()).append(' ');
    return append(text, value.toLocalTime()).toString();
  }

  @Nullable String instant(ResultSet row, int column) throws SQLException {
    String utc = timestamp(row, column);
    return utc == null ? null : utc + "+00";
  }

  /** Cuts rather than rounds: 9999-12-31 23:59:59.9999999 stays in its day and year. */
  private StringBuilder append(StringBuilder text, LocalTime time) {
    if (time.getNano() % 1000 != 0 && !announced.getAndSet(true)) {
      LOG.warn(
          "Values of {} lose their seventh fraction digit, which PostgreSQL's time types cannot"
              + " hold. Set {}=text to keep it.",
          label,
          SqlServerSettings.TIME_VALUES);
    }
    // By hand: a formatter takes longer than the driver does to read the value.
    digits(text, time.getHour(), 10).append(':');
    digits(text, time.getMinute(), 10).append(':');
    digits(text, time.getSecond(), 10);
    int micros = time.getNano() / 1000;
    if (micros % 1000 != 0) {
      return digits(text.append('.'), micros, 100_000);
    }
    // A datetime key can be cast back from three digits, but not from six.
    return micros == 0 ? text : digits(text.append('.'), micros / 1000, 100);
  }

  private static StringBuilder digits(StringBuilder text, int value, int highestPlace) {
    for (int place = highestPlace; place > 0; place /= 10) {
      text.append((char) ('0' + value / place % 10));
    }
    return text;
  }
}
