package io.tailrace.cli.mirror;

import io.tailrace.cli.config.ConnectorKind;
import io.tailrace.cli.control.CommandException;
import io.tailrace.core.config.Keys;
import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.source.mssql.config.ServerUrl;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** One end of a mirror: a database, and the connector for it with the user's settings. */
public final class Endpoint {
  private static final List<String> RESERVED =
      List.of("name", "connector.class", "topic.prefix", "topics", "output.format", Keys.URL);
  private static final Pattern MSSQL_SCHEME =
      Pattern.compile("(?i)\\s*(mssql|(jdbc:)?sqlserver)\\b");

  private final ConnectorKind kind;
  private final String location;
  private final Map<String, String> settings;

  private Endpoint(ConnectorKind kind, String location, Map<String, String> settings) {
    this.kind = kind;
    this.location = location;
    this.settings = settings;
  }

  /** Tells the kind of source from its URL or, as CockroachDB shares PostgreSQL's, by asking. */
  public static Endpoint source(String url, Map<String, String> given) {
    Map<String, String> settings = settings(url, given);
    if (MSSQL_SCHEME.matcher(url).lookingAt()) {
      return new Endpoint(
          ConnectorKind.SQL_SERVER, ServerUrl.location(url).orElse("SQL Server"), settings);
    }
    ConnectionUrl parsed = parse("SOURCE_URL", settings);
    return new Endpoint(
        Probes.isCockroach(parsed) ? ConnectorKind.COCKROACH : ConnectorKind.POSTGRES,
        parsed.toString(),
        settings);
  }

  public static Endpoint target(String url, Map<String, String> given) {
    Map<String, String> settings = settings(url, given);
    return new Endpoint(ConnectorKind.SINK, parse("TARGET_URL", settings).toString(), settings);
  }

  private static Map<String, String> settings(String url, Map<String, String> given) {
    Map<String, String> settings = new HashMap<>();
    given.forEach((key, value) -> settings.put(key.strip(), value));
    for (String key : RESERVED) {
      if (settings.containsKey(key)) {
        throw new CommandException("The mirror sets " + key + " itself. Leave it out.");
      }
    }
    settings.put(Keys.URL, url.strip());
    return settings;
  }

  private static ConnectionUrl parse(String argument, Map<String, String> settings) {
    try {
      return ConnectionUrl.parse(settings.getOrDefault(Keys.URL, ""))
          .withCredentials(settings.get(Keys.USER), settings.get(Keys.PASSWORD));
    } catch (IllegalArgumentException e) {
      throw new CommandException(argument + ": " + e.getMessage(), e);
    }
  }

  /** Server and database, without credentials. */
  String location() {
    return location;
  }

  public String connectorClass() {
    return kind.className();
  }

  boolean isSqlServer() {
    return kind == ConnectorKind.SQL_SERVER;
  }

  boolean isPostgresSource() {
    return kind == ConnectorKind.POSTGRES;
  }

  /** Whether this source is the target itself, by whatever address. */
  boolean isSameDatabaseAs(Endpoint target) {
    return isPostgresSource()
        && Probes.isSameDatabase(
            parse("SOURCE_URL", settings), parse("TARGET_URL", target.settings));
  }

  /** The connector's config. Connect stores that, so it only refers to the {@link #secrets}. */
  Map<String, String> config() {
    Map<String, String> config = new HashMap<>(settings);
    config.replaceAll((key, value) -> isSecret(key) ? "${env:" + variable(key) + "}" : value);
    config.put(ConnectorKind.CLASS, kind.className());
    return config;
  }

  /** Variables for the worker's environment. */
  Map<String, String> secrets() {
    Map<String, String> secrets = new HashMap<>();
    for (String key : List.of(Keys.URL, Keys.PASSWORD)) {
      // Also when empty: the config stored by an earlier run may still refer to it.
      secrets.put(variable(key), settings.getOrDefault(key, ""));
    }
    return secrets;
  }

  private static boolean isSecret(String key) {
    return key.equals(Keys.URL) || key.equals(Keys.PASSWORD);
  }

  private String variable(String key) {
    return (kind == ConnectorKind.SINK ? "TAILRACE_TARGET_" : "TAILRACE_SOURCE_")
        + (key.equals(Keys.URL) ? "URL" : "PASSWORD");
  }
}
