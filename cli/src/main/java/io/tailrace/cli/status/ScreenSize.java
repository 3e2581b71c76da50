package io.tailrace.cli.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The size of a terminal. */
record ScreenSize(int rows, int columns) {
  private static final Pattern ANSWER = Pattern.compile("(\\d{1,5}) (\\d{1,5})\\s*");

  /** Empty if the standard output is no terminal that can move its cursor. Java 17 cannot tell. */
  static Optional<ScreenSize> ofOutput() {
    if ("dumb".equals(System.getenv("TERM"))) {
      return Optional.empty();
    }
    ProcessBuilder stty =
        new ProcessBuilder("/bin/sh", "-c", "stty size <&1 >&2")
            .redirectOutput(ProcessBuilder.Redirect.INHERIT);
    try (InputStream answer = stty.start().getErrorStream()) {
      Matcher size = ANSWER.matcher(new String(answer.readAllBytes(), UTF_8));
      return size.matches()
          ? Optional.of(new ScreenSize(known(size.group(1), 24), known(size.group(2), 80)))
          : Optional.empty();
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  /** A serial line, and some containers, say 0. */
  private static int known(String number, int otherwise) {
    int value = Integer.parseInt(number);
    return value == 0 ? otherwise : value;
  }
}
