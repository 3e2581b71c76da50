package io.tailrace.postgres;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.postgresql.PGProperty;
import org.postgresql.ssl.DefaultJavaSSLFactory;

/** Turns a URL's parameters, in libpq's spelling or the driver's, into the driver's properties. */
final class UrlParameters {
  private static final Map<String, String> DRIVER_NAMES = driverNames();

  private UrlParameters() {}

  /** Adds the parameter to {@code properties}, or returns false if it is unknown. */
  static boolean translate(String name, String value, Map<String, String> properties) {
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
        String driverName = DRIVER_NAMES.get(key);
        if (driverName == null) {
          return false;
        }
        properties.put(driverName, value);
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

  private static Map<String, String> driverNames() {
    Map<String, String> names = new HashMap<>();
    for (PGProperty property : PGProperty.values()) {
      names.put(fold(property.getName()), property.getName());
    }
    return names;
  }

  /** Most names differ between libpq and the driver only by case and underscores. */
  private static String fold(String name) {
    return name.replace("_", "").toLowerCase(Locale.ROOT);
  }
}
