package io.tailrace.cli.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.cli.control.CommandException;
import io.tailrace.cli.control.Subcommand;
import io.tailrace.cli.control.TerminalText;
import io.tailrace.cli.mirror.StoredLog;
import io.tailrace.core.log.Frame;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Prints frames unpacked. Only its own lines begin at the margin, so no value can pass for one. */
@Command(
    name = "log",
    description = {
      "Print the records of a source's topic as text.",
      "They are read as JSON, one a line, as kcat and kafka-console-consumer print them."
    },
    footer = "%nExample: kcat -C -b BROKER -t TOPIC -p 0 -e | tailrace log")
public final class LogCommand extends Subcommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "FILE",
      description = "The records. By default, standard input.")
  private @Nullable Path file;

  @Option(
      names = "--state",
      paramLabel = "FOLDER",
      description = "Print what a mirror's state folder still holds of partition 0 instead.")
  private @Nullable Path state;

  private long records;
  private boolean damaged;

  @Override
  public Integer call() throws IOException {
    if (state == null) {
      try (InputStream in = file == null ? System.in : Files.newInputStream(file)) {
        printLines(new BufferedReader(new InputStreamReader(in, UTF_8)));
      }
    } else if (file == null) {
      StoredLog.forEachValue(state, this::print);
    } else {
      throw new CommandException("Give either a file or --state.");
    }
    return damaged ? 1 : 0;
  }

  private void printLines(BufferedReader lines) throws IOException {
    // The input may never end, so it stops once nobody reads the output.
    for (String line = lines.readLine();
        line != null && !System.out.checkError();
        line = lines.readLine()) {
      print(line);
    }
  }

  private void print(String record) {
    records++;
    try {
      say(format(FrameJson.read(record)));
    } catch (IllegalArgumentException e) {
      damaged = true;
      String cause = TerminalText.oneLine(String.valueOf(e.getMessage()));
      err().println("tailrace: Record %d cannot be read: %s.".formatted(records, cause));
    }
  }

  private static String format(Frame frame) {
    StringBuilder text =
        new StringBuilder(
            "run %s frame %s %s"
                .formatted(
                    TerminalText.oneLine(frame.run()),
                    frame.sequence(),
                    frame.end().name().toLowerCase(Locale.ROOT)));
    TerminalText.escapeControls(frame.body())
        .lines()
        .forEach(line -> text.append("\n  ").append(line));
    return text.toString();
  }
}
