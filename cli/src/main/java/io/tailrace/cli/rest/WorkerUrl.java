package io.tailrace.cli.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.util.Locale;
import java.util.Optional;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads the value of {@code --connect}, with or without its scheme. */
public final class WorkerUrl implements ITypeConverter<ConnectClient> {
  /** For a command's help. */
  public static final String FORM = "A worker's REST API, as http://[user:password@]host:8083.";

  private static final int LAST_PORT = 65_535;

  @Override
  public ConnectClient convert(String text) {
    String[] parts = text.strip().split("(?<=^\\w{1,20})://", 2);
    String scheme = parts.length == 2 ? parts[0].toLowerCase(Locale.ROOT) : "http";
    String rest = parts[parts.length - 1];
    // The login is cut off first, since a password may hold what URI refuses.
    int at = rest.split("/", 2)[0].lastIndexOf('@');
    URI base =
        parse(scheme + "://" + rest.substring(at + 1).replaceFirst("(/connectors)?/*$", ""))
            .filter(it -> scheme.matches("https?") && it.getPort() <= LAST_PORT)
            .filter(it -> it.getRawQuery() == null && it.getRawFragment() == null)
            .filter(it -> !it.getRawPath().contains("@"))
            .orElseThrow(
                () ->
                    new TypeConversionException(
                        "expected host:port, after http or https and a login if need be. The host's"
                            + " name may hold only letters, digits, dots and hyphens."));
    return new ConnectClient(base, at < 0 ? null : decode(rest.substring(0, at)));
  }

  private static Optional<URI> parse(String url) {
    try {
      return Optional.of(new URI(url)).filter(it -> it.getHost() != null);
    } catch (URISyntaxException e) {
      return Optional.empty();
    }
  }

  @SuppressWarnings("UnusedException") // The decoder's message quotes its input.
  private static String decode(String login) {
    try {
      return URLDecoder.decode(login.replace("+", "%2B"), UTF_8);
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException("write a % in the login as %25.");
    }
  }
}
