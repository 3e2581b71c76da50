package io.tailrace.source.mssql.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.tailrace.core.config.ConfigKeys;
import java.net.URLDecoder;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * A connection URL, taken apart. No message repeats a part that could belong to a password. The
 * driver cannot do this: it logs the URL that it is given, and its {@code getPropertyInfo} blanks
 * the password.
 *
 * @param address the host, with its instance or port, as the driver's URL has it
 * @param properties what the driver is given
 */
public record SqlServerUrl(
    String address, Map<String, String> properties, Optional<Duration> pollInterval) {
  private static final String JDBC = "jdbc:sqlserver://";
  private static final String POLL_INTERVAL = "poll_interval";
  private static final Pattern URI_FORM =
      Pattern.compile(
          "(?i)mssql\\+ct://(?:(?<user>[^:/?]*)(?::(?<password>[^/?]*))?@)?"
              + "(?<host>\\[[\\p{XDigit}:.]+]|[^\\s:/?@;=\\[\\]]+)(?::(?<port>\\d{1,5}))?"
              + "(?:/(?<database>[^/?@]*)/?)?(?:\\?(?<query>.*))?");
  private static final Pattern JDBC_PROPERTY =
      Pattern.compile(
          "\\G[;\\s]*+([^=;]++)=\\s*+(?:\\{((?:[^}]|}})*+)}\\s*+|([^;{][^;]*+)?)(?:;[;\\s]*+|\\z)");
  private static final Pattern INTERVAL =
      Pattern.compile("\\G(\\d{1,9}(?:\\.\\d+)?) *(ms|s|m|h) *");
  private static final Map<String, Long> MILLIS =
      Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "h", 3_600_000L);
  private static final Map<String, String> SYNONYMS =
      Map.of("database", "databaseName", "username", "user", "uid", "user");

  /** The driver itself would wait for ever on a link that has gone silent. */
  private static final Map<String, String> DEFAULTS =
      Map.of("applicationName", "tailrace", "loginTimeout", "15", "socketTimeout", "600000");

  /** Rows must stream, keys must travel unharmed, and a reconnect must not hide a restore. */
  private static final Map<String, String> PINNED =
      Map.of(
          "responseBuffering", "adaptive",
          "selectMethod", "direct",
          "sendStringParametersAsUnicode", "true",
          "prepareMethod", "prepexec",
          "connectRetryCount", "0");

  /** Reads either form. A user or a password that is given here replaces the URL's. */
  static SqlServerUrl parse(String url, @Nullable String user, @Nullable String password) {
    String text = url.strip();
    Map<String, String> properties = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    properties.putAll(DEFAULTS);
    String address =
        isJdbc(text)
            ? readJdbc(text.substring(JDBC.length()), properties)
            : readUri(text, properties);
    properties.putAll(PINNED);
    if (user != null) {
      properties.put("user", user);
    }
    if (password != null) {
      properties.put("password", password);
    }
    Optional<Duration> interval =
        Optional.ofNullable(properties.remove(POLL_INTERVAL)).map(SqlServerUrl::interval);
    return new SqlServerUrl(address, properties, interval);
  }

  /**
   * Server and database as the URL spells them, such as {@code db:1433/shop}. Empty if it does not
   * name both, or if a part of a password could pass for them.
   */
  public static Optional<String> location(String url) {
    String text = url.strip();
    if (isJdbc(text)) {
      return jdbcLocation(text.substring(JDBC.length()));
    }
    Matcher uri = URI_FORM.matcher(text);
    if (!uri.matches() || Objects.toString(uri.group("database"), "").isEmpty()) {
      return Optional.empty();
    }
    String rest = text.substring(uri.start("host"));
    return rest.contains("@") ? Optional.empty() : Optional.of(rest.split("\\?", 2)[0].strip());
  }

  private static Optional<String> jdbcLocation(String text) {
    String[] parts = text.split(";", 2);
    if (parts.length == 1 || !isAddress(parts[0])) {
      return Optional.empty();
    }
    return JDBC_PROPERTY
        .matcher(parts[1])
        .results()
        .filter(property -> property.group(1).strip().matches("(?i)database(name)?"))
        .map(property -> parts[1].substring(property.end(1) + 1).split(";", 2)[0])
        .reduce((earlier, later) -> later)
        .map(database -> parts[0].strip() + '/' + database.strip());
  }

  private static boolean isJdbc(String text) {
    return text.regionMatches(true, 0, JDBC, 0, JDBC.length());
  }

  private static boolean isAddress(String text) {
    return !text.matches("(?s).*[@/?=].*");
  }

  private static String readJdbc(String text, Map<String, String> properties) {
    String[] parts = text.split(";", 2);
    if (!isAddress(parts[0])) {
      throw invalid("a JDBC URL has the form " + JDBC + "host:1433;databaseName=db;user=name");
    }
    String list = parts.length == 1 ? "" : parts[1];
    Matcher property = JDBC_PROPERTY.matcher(list);
    int end = 0;
    for (; property.find(); end = property.end()) {
      String braced = property.group(2);
      String plain = Objects.toString(property.group(3), "").strip();
      put(properties, property.group(1), braced == null ? plain : braced.replace("}}", "}"));
    }
    if (!list.substring(end).matches("[;\\s]*")) {
      throw invalid("write each property as name=value, in {braces} if the value holds a ';'");
    }
    return parts[0].strip();
  }

  private static String readUri(String text, Map<String, String> properties) {
    Matcher uri = URI_FORM.matcher(text);
    if (!uri.matches()) {
      throw invalid(
          "write mssql+ct://user:password@host:1433/database, with '/' and '?' in the password"
              + " percent-encoded, or "
              + JDBC
              + "host:1433;databaseName=database");
    }
    for (String part : List.of("user", "password", "database")) {
      String value = uri.group(part);
      if (value != null && !value.isEmpty()) {
        put(properties, part, decode(value));
      }
    }
    for (String parameter : Objects.toString(uri.group("query"), "").split("&", -1)) {
      String[] pair = parameter.split("=", 2);
      if (pair.length == 2) {
        put(properties, decode(pair[0]), decode(pair[1]));
      } else if (!parameter.isBlank()) {
        throw invalid("write each parameter as name=value");
      }
    }
    String host = uri.group("host");
    String port = uri.group("port");
    if (port != null) {
      properties.put("portNumber", port);
    }
    // The driver takes an IPv6 address only as a property.
    if (host.startsWith("[")) {
      properties.put("serverName", host.substring(1, host.length() - 1));
      return "";
    }
    return decode(host);
  }

  private static void put(Map<String, String> properties, String name, String value) {
    String stripped = name.strip();
    properties.put(SYNONYMS.getOrDefault(stripped.toLowerCase(Locale.ROOT), stripped), value);
  }

  private static String decode(String text) {
    try {
      return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
    } catch (IllegalArgumentException e) {
      throw invalid("write a '%' as %25");
    }
  }

  private static Duration interval(String text) {
    String value = text.strip().toLowerCase(Locale.ROOT);
    Matcher part = INTERVAL.matcher(value);
    double millis = 0;
    int end = 0;
    for (; part.find(); end = part.end()) {
      millis += Double.parseDouble(part.group(1)) * requireNonNull(MILLIS.get(part.group(2)));
    }
    Duration interval = Duration.ofMillis(Math.round(millis));
    if (end < value.length() || !isPollInterval(interval)) {
      // After a mistyped separator, the value runs on into what may be the password.
      String shown = text.matches("[\\w. -]{0,10}") ? "'" + text + "'" : "no interval";
      throw invalid(
          POLL_INTERVAL + " is " + shown + "; use from 1ms to 24h, such as 500ms, 2s or 1m30s");
    }
    return interval;
  }

  static boolean isPollInterval(Duration interval) {
    return interval.toMillis() > 0 && interval.compareTo(Duration.ofDays(1)) <= 0;
  }

  private static ConfigException invalid(String remedy) {
    return new ConfigException(ConfigKeys.URL + " cannot be read: " + remedy + ".");
  }

  public String jdbcUrl() {
    return JDBC + address;
  }

  @Override
  public String toString() {
    return jdbcUrl();
  }
}
