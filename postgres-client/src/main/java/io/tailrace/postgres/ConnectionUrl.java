package io.tailrace.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where a database is and how to log in to it. {@link #toString} is safe to log.
 *
 * @param servers each as host:port, with commas between them
 * @param path the database's name as the URL gives it, which may be empty
 * @param properties the driver's, credentials included. Not for logs
 */
public record ConnectionUrl(String servers, String path, Map<String, String> properties) {
  public ConnectionUrl {
    properties = Map.copyOf(properties);
  }

  /**
   * Reads a JDBC URL or a libpq URI.
   *
   * @throws IllegalArgumentException with a message that holds no password
   */
  public static ConnectionUrl parse(String text) {
    return UrlParser.parse(text);
  }

  /** Replaces the URL's user and password by those that are neither null nor empty. */
  public ConnectionUrl withCredentials(@Nullable String user, @Nullable String password) {
    Map<String, String> changed = new HashMap<>(properties);
    if (user != null && !user.isBlank()) {
      changed.put("user", user.strip());
    }
    if (password != null && !password.isEmpty()) {
      changed.put("password", password);
    }
    return new ConnectionUrl(servers, path, changed);
  }

  /** Another database of the same server. */
  public ConnectionUrl withDatabase(String name) {
    return new ConnectionUrl(servers, name, properties);
  }

  /** The database's name, which is the user's if the URL gives none. */
  public String database() {
    return path.isEmpty() ? user() : path;
  }

  /** The role to log in as, which is the account's name if none is given. */
  public String user() {
    return properties.getOrDefault("user", System.getProperty("user.name"));
  }

  /** Servers and database only: the driver logs its URL, so all else goes as properties. */
  public String jdbcUrl() {
    return "jdbc:postgresql://" + servers + "/" + URLEncoder.encode(database(), UTF_8);
  }

  @Override
  public String toString() {
    return servers + "/" + database();
  }
}
