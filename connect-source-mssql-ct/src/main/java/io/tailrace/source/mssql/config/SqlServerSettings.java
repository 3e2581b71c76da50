package io.tailrace.source.mssql.config;

import io.tailrace.core.config.ConfigKeys;
import io.tailrace.core.selection.Selection;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.core.source.api.SourceConfig.OnPositionLost;
import java.time.Duration;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** The settings that this source adds to the shared ones. */
public record SqlServerSettings(
    SourceConfig shared,
    SqlServerUrl server,
    Duration pollInterval,
    boolean once,
    TextKeys textKeys,
    TimeValues timeValues,
    InvalidText invalidText,
    boolean allowsFilters) {

  static final String POLL_INTERVAL = "poll.interval.ms";
  static final String MODE = "mode";
  public static final String TEXT_KEYS = "text.keys";
  public static final String TIME_VALUES = "time.values";
  public static final String INVALID_TEXT = "invalid.text";
  public static final String RESTRICTED_TABLES = "restricted.tables";

  private static final Duration DEFAULT_POLL_INTERVAL = Duration.ofSeconds(1);

  enum Mode {
    STREAM,
    ONCE
  }

  public enum TextKeys {
    FOLDED,
    VERBATIM
  }

  public enum TimeValues {
    NATIVE,
    TEXT
  }

  public enum InvalidText {
    FAIL,
    REPLACE
  }

  enum RestrictedTables {
    FAIL,
    ALLOW
  }

  public static ConfigDef definition() {
    return SourceConfig.definition(
            "`mssql+ct://user:password@host:1433/database?poll_interval=2s`, or a JDBC URL. Other"
                + " parameters go to the JDBC driver.",
            OnPositionLost.SNAPSHOT_IF_EXPIRED)
        .define(
            POLL_INTERVAL,
            ConfigDef.Type.LONG,
            null,
            ConfigDef.LambdaValidator.with(
                SqlServerSettings::checkInterval, () -> "1 ms to 24 hours"),
            Importance.MEDIUM,
            "The pause between polls, in place of the URL's `poll_interval` (`500ms`, `2s`, `1m30s`);"
                + " by default 1000.")
        .define(
            MODE,
            ConfigDef.Type.STRING,
            "stream",
            ConfigKeys.oneOf(Mode.class),
            Importance.MEDIUM,
            "`stream` polls until it is stopped. `once` delivers what was committed before it"
                + " started, and then stays idle.")
        .define(
            TEXT_KEYS,
            ConfigDef.Type.STRING,
            "folded",
            ConfigKeys.oneOf(TextKeys.class),
            Importance.MEDIUM,
            "`folded` keys a table by an added column `_key_<name>` for each text column of its key,"
                + " without the letter case and trailing spaces that SQL Server ignores. `verbatim`"
                + " adds none, and is only for keys whose spelling never changes.")
        .define(
            TIME_VALUES,
            ConfigDef.Type.STRING,
            "native",
            ConfigKeys.oneOf(TimeValues.class),
            Importance.LOW,
            "`native` uses PostgreSQL's time types, which hold neither a seventh fraction digit nor"
                + " an offset. `text` mirrors the columns that have either as text, without loss.")
        .define(
            INVALID_TEXT,
            ConfigDef.Type.STRING,
            "fail",
            ConfigKeys.oneOf(InvalidText.class),
            Importance.LOW,
            "For NUL, half a surrogate pair, or a byte that its code page does not define: `fail`"
                + " makes the table broken, `replace` writes U+FFFD. In a key they always break it.")
        .define(
            RESTRICTED_TABLES,
            ConfigDef.Type.STRING,
            "fail",
            ConfigKeys.oneOf(RestrictedTables.class),
            Importance.LOW,
            "`allow` accepts row-level security filters, and a login that may not see them. Choose"
                + " it only if none hides a row from the login.");
  }

  private static void checkInterval(String key, @Nullable Object value) {
    if (value instanceof Long millis && !SqlServerUrl.isPollInterval(Duration.ofMillis(millis))) {
      throw new ConfigException(key, value, "use from 1 (ms) to 86400000 (24 hours)");
    }
  }

  public static SqlServerSettings of(SourceConfig config) {
    SqlServerUrl server =
        SqlServerUrl.parse(
            ConfigKeys.url(config), ConfigKeys.user(config), ConfigKeys.password(config));
    Long millis = config.getLong(POLL_INTERVAL);
    return new SqlServerSettings(
        config,
        server,
        millis == null
            ? server.pollInterval().orElse(DEFAULT_POLL_INTERVAL)
            : Duration.ofMillis(millis),
        ConfigKeys.choice(config, MODE, Mode.class) == Mode.ONCE,
        ConfigKeys.choice(config, TEXT_KEYS, TextKeys.class),
        ConfigKeys.choice(config, TIME_VALUES, TimeValues.class),
        ConfigKeys.choice(config, INVALID_TEXT, InvalidText.class),
        ConfigKeys.choice(config, RESTRICTED_TABLES, RestrictedTables.class)
            == RestrictedTables.ALLOW);
  }

  public Selection selection() {
    return shared.selection();
  }
}
