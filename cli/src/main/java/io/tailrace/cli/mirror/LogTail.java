package io.tailrace.cli.mirror;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.cli.control.TerminalText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the connectors have added to a worker's log since it was last read. */
final class LogTail {
  private static final Pattern OURS =
      Pattern.compile("\\S+ ([\\d:]+)\\.\\d+ \\[.*?] (?:INFO |(WARN ))io\\.tailrace\\S* - (.*)");

  private final Path log;
  private long position;

  LogTail(Path log) {
    this.log = log;
  }

  /** Passes over all that has been logged so far. */
  void skip() throws IOException {
    position = Files.size(log);
  }

  List<String> read() throws IOException {
    byte[] added;
    try (InputStream in = Files.newInputStream(log)) {
      // The log may have been emptied by a rotation.
      position = Math.min(position, Files.size(log));
      in.skipNBytes(position);
      added = in.readAllBytes();
    }
    int length = added.length;
    while (length > 0 && added[length - 1] != '\n') {
      length--;
    }
    position += length;
    return new String(added, 0, length, UTF_8)
        .lines()
        .map(OURS::matcher)
        .filter(Matcher::matches)
        .map(line -> line.group(1) + (line.group(2) == null ? " " : " Warning: ") + line.group(3))
        .map(TerminalText::oneLine)
        .toList();
  }
}
