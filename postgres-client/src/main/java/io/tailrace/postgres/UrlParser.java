package io.tailrace.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;
import org.postgresql.ssl.DefaultJavaSSLFactory;

/**
 * Reads the two spellings of a connection URL. A password with a raw delimiter in it can land in
 * any part of the URL, so no message repeats a part that could be one.
 *
 * <p>No library can do this. {@code java.net.URI} takes neither several hosts nor an underscore in
 * one, and the driver's parser takes no login before the host and logs a URL that it refuses.
 */
final class UrlParser {
  private static final Pattern QUOTED = Pattern.compile("(['\"])(.*)\\1", Pattern.DOTALL);
  private static final Pattern URL =
      Pattern.compile(
          "(?<jdbc>jdbc:)?postgres(?:ql)?(?:\\+\\w+)?:"
              + "(?://(?:(?<login>[^/?]*)@)?(?<servers>[^/?]*)/?|/|(?<=jdbc:postgresql:))"
              + "(?<database>[^?]*)(?:\\?(?<query>.*))?",
          Pattern.CASE_INSENSITIVE | Pattern.DOTALL);
  private static final Pattern SERVER =
      Pattern.compile("(\\[[0-9A-Fa-f:.]+(?:%[\\w.-]+)?]|[\\p{L}\\p{N}_.-]*)(?::([0-9]{0,5}))?");
  private static final String ENCODE =
      " If the password holds one of / ? & % @, percent-encode it, or give it apart from the URL.";

  /** JDBC URLs follow the driver, for which a plus is a space; URIs follow libpq. */
  private final boolean jdbc;

  private final Map<String, String> properties = new HashMap<>();

  private UrlParser(boolean jdbc) {
    this.jdbc = jdbc;
  }

  static ConnectionUrl parse(String text) {
    String bare = text.replaceAll("^[\\h\\v\\uFEFF]+|[\\h\\v]+$", "");
    Matcher quoted = QUOTED.matcher(bare);
    Matcher url = URL.matcher(quoted.matches() ? quoted.group(2).strip() : bare);
    if (!url.matches()) {
      throw new IllegalArgumentException(
          "the URL must start with jdbc:postgresql:// or postgresql://.");
    }
    return new UrlParser(url.group("jdbc") != null).read(url);
  }

  private ConnectionUrl read(Matcher url) {
    readLogin(url.group("login"));
    String path = url.group("database").strip().replaceFirst("/$", "");
    if (path.contains("@") || path.contains("/")) {
      throw new IllegalArgumentException("the database's name holds a raw @ or /." + ENCODE);
    }
    readQuery(url.group("query"));
    String host = properties.remove("host");
    String port = properties.remove("port");
    String named = properties.remove("dbname");
    return new ConnectionUrl(
        servers(host != null ? bracketed(host) : url.group("servers"), port),
        named != null ? named : decode(path, jdbc),
        properties);
  }

  private void readLogin(@Nullable String login) {
    if (login == null) {
      return;
    }
    String[] parts = login.split(":", 2);
    if (!parts[0].isBlank()) {
      properties.put("user", decode(parts[0].strip(), false));
    }
    if (parts.length == 2) {
      properties.put("password", decode(parts[1], false));
    }
  }

  private void readQuery(@Nullable String query) {
    if (query == null) {
      return;
    }
    boolean mayHoldPassword =
        query.contains("@") || query.toLowerCase(Locale.ROOT).contains("password");
    for (String parameter : query.split("&", -1)) {
      if (parameter.isBlank()) {
        continue;
      }
      String[] parts = parameter.split("=", 2);
      String name = parts[0].strip();
      String value = parts.length == 2 ? decode(parts[1].strip(), jdbc) : "";
      if (!translate(name, value)) {
        throw new IllegalArgumentException(
            mayHoldPassword
                ? "the URL has a parameter that the PostgreSQL driver does not know." + ENCODE
                : "the PostgreSQL driver has no parameter \"" + name + "\". Correct or remove it.");
      }
    }
  }

  /**
   * Takes a parameter in the driver's spelling or in libpq's, as hosted services hand them out. The
   * driver would ignore the latter without a word. Returns false if it is unknown.
   */
  private boolean translate(String name, String value) {
    String key = fold(name);
    String lower = value.toLowerCase(Locale.ROOT);
    switch (key) {
      case "host", "port", "dbname" -> properties.put(key, value);
      case "sslmode" -> properties.put(key, lower);
      case "keepalives" -> properties.put("tcpKeepAlive", String.valueOf(!value.equals("0")));
      case "targetsessionattrs" -> properties.put("targetServerType", serverType(lower));
      case "sslrootcert" -> {
        if (lower.equals("system")) {
          properties.put("sslfactory", DefaultJavaSSLFactory.class.getName());
          properties.putIfAbsent("sslmode", "verify-full");
        } else {
          properties.put(key, value);
        }
      }
      case "clientencoding",
          "keepalivesidle",
          "keepalivesinterval",
          "keepalivescount",
          "schema" -> {
        // Every session pins its encoding, its keepalives and its search path.
      }
      default -> {
        Optional<String> known =
            Stream.of(PGProperty.values())
                .map(PGProperty::getName)
                .filter(it -> fold(it).equals(key))
                .findAny();
        known.ifPresent(property -> properties.put(property, value));
        return known.isPresent();
      }
    }
    return true;
  }

  private static String serverType(String sessionAttributes) {
    return switch (sessionAttributes) {
      case "read-write" -> "primary";
      case "read-only", "standby" -> "secondary";
      case "prefer-standby" -> "preferSecondary";
      default -> sessionAttributes;
    };
  }

  /** Most names differ between libpq and the driver only by case and underscores. */
  private static String fold(String name) {
    return name.replace("_", "").toLowerCase(Locale.ROOT);
  }

  private static String bracketed(String host) {
    if (host.startsWith("/")) {
      throw new IllegalArgumentException("Unix sockets are not supported. Give a host and a port.");
    }
    return host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host;
  }

  private static String servers(@Nullable String list, @Nullable String defaultPort) {
    StringJoiner servers = new StringJoiner(",");
    for (String entry : (list == null ? "" : list).split(",", -1)) {
      Matcher server = SERVER.matcher(entry.strip().replace("%25", "%"));
      if (!server.matches()) {
        throw new IllegalArgumentException(
            "the server must be host, host:port or [IPv6 address]:port." + ENCODE);
      }
      String host = server.group(1).isEmpty() ? "localhost" : server.group(1);
      String port = server.group(2);
      if (port == null || port.isEmpty()) {
        port = defaultPort == null ? "5432" : defaultPort;
      }
      int number = port.matches("[0-9]{1,5}") ? Integer.parseInt(port) : 0;
      if (number < 1 || number > 65535) {
        throw new IllegalArgumentException("the port must be a number from 1 to 65535." + ENCODE);
      }
      servers.add(host + ":" + number);
    }
    return servers.toString();
  }

  @SuppressWarnings("UnusedException") // The decoder's message quotes its input.
  private static String decode(String part, boolean plusIsSpace) {
    try {
      return URLDecoder.decode(plusIsSpace ? part : part.replace("+", "%2B"), UTF_8);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "a % in the URL is not followed by two hexadecimal digits. Write it as %25.");
    }
  }
}
