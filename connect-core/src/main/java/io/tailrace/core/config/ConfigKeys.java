package io.tailrace.core.config;

import java.util.Locale;
import java.util.stream.Stream;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.types.Password;
import org.jspecify.annotations.Nullable;

/** The keys that every connector has, and keys whose values are the constants of an enum. */
public final class ConfigKeys {
  public static final String URL = "connection.url";
  public static final String USER = "connection.user";
  public static final String PASSWORD = "connection.password";

  private ConfigKeys() {}

  /** A new definition with the connection's keys. The URL is a secret: it may hold a password. */
  public static ConfigDef connection(String urlDocumentation) {
    return new ConfigDef()
        .define(
            URL,
            ConfigDef.Type.PASSWORD,
            ConfigDef.NO_DEFAULT_VALUE,
            Importance.HIGH,
            urlDocumentation)
        .define(
            USER, ConfigDef.Type.STRING, null, Importance.HIGH, "The user, in place of the URL's.")
        .define(
            PASSWORD,
            ConfigDef.Type.PASSWORD,
            null,
            Importance.HIGH,
            "The password, in place of the URL's.");
  }

  public static String url(AbstractConfig config) {
    return config.getPassword(URL).value();
  }

  public static @Nullable String user(AbstractConfig config) {
    String user = config.getString(USER);
    return user == null || user.isEmpty() ? null : user;
  }

  public static @Nullable String password(AbstractConfig config) {
    Password password = config.getPassword(PASSWORD);
    return password == null || password.value().isEmpty() ? null : password.value();
  }

  /** Accepts the constants in any letter case, with hyphens for their underscores. */
  public static ConfigDef.Validator oneOf(Class<? extends Enum<?>> type) {
    return ConfigDef.CaseInsensitiveValidString.in(
        Stream.of(type.getEnumConstants()).map(ConfigKeys::spelling).toArray(String[]::new));
  }

  /** The constant that a key checked by {@link #oneOf} names. */
  public static <E extends Enum<E>> E choice(AbstractConfig config, String key, Class<E> type) {
    return Enum.valueOf(type, config.getString(key).toUpperCase(Locale.ROOT).replace('-', '_'));
  }

  /** The constant as users write it. */
  public static String spelling(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
