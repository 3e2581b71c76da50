package io.tailrace.source.postgres.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Loads the SQL files that lie beside the classes that run them. */
public final class SqlFiles {
  /** A line that begins with the relative path of another file stands for that file. */
  private static final Pattern INCLUDE = Pattern.compile("(?m)^( *)\\$\\{([a-z0-9./-]+)}");

  private SqlFiles() {}

  public static String read(Class<?> owner, String name) {
    return read(URI.create("/" + owner.getName().replace('.', '/')), name);
  }

  private static String read(URI sibling, String name) {
    URI file = sibling.resolve(name + ".sql");
    try (InputStream in = requireNonNull(SqlFiles.class.getResourceAsStream(file.getPath()))) {
      return INCLUDE
          .matcher(new String(in.readAllBytes(), UTF_8))
          .replaceAll(
              include ->
                  Matcher.quoteReplacement(
                      read(file, include.group(2))
                          .indent(include.group(1).length())
                          .stripTrailing()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
