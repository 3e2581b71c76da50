package io.tailrace.cli.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URLDecoder;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads the value of {@code --connect}, with or without its scheme. */
public final class WorkerUrl implements ITypeConverter<ConnectClient> {
  /** For a command's help. */
  public static final String FORM = "A worker's REST API, as http://[user:password@]host:8083.";

  private static final Pattern URL =
      Pattern.compile(
          "(?i)(?:(https?)://)?(?:([^/]*)@)?([\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(\\d{1,5}))?(/[\\w./~-]*?)??(?:/connectors)?/*");
  private static final int LAST_PORT = 65_535;

  @Override
  public ConnectClient convert(String text) {
    Matcher url = URL.matcher(text.strip());
    if (!url.matches() || (url.group(4) != null && Integer.parseInt(url.group(4)) > LAST_PORT)) {
      throw new TypeConversionException(
          "expected host:port, after http or https and a login if need be.");
    }
    URI base =
        URI.create(
            Objects.requireNonNullElse(url.group(1), "http").toLowerCase(Locale.ROOT)
                + "://"
                + url.group(3)
                + (url.group(4) == null ? "" : ":" + url.group(4))
                + Objects.requireNonNullElse(url.group(5), ""));
    if (base.getHost() == null) {
      throw new TypeConversionException(
          "the host's name may hold only letters, digits, dots and hyphens.");
    }
    return new ConnectClient(base, url.group(2) == null ? null : decode(url.group(2)));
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
