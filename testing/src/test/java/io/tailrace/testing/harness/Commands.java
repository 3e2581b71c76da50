package io.tailrace.testing.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.cli.Tailrace;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.stream.Stream;

/** Runs a short {@code tailrace} command in this JVM. {@link CommandRun} runs the packaged one. */
public final class Commands {
  private Commands() {}

  /** Expects this exit status and no stack trace, and returns the output, errors included. */
  public static String expect(int status, String... arguments) {
    StringWriter output = new StringWriter();
    PrintWriter writer = new PrintWriter(output, true);
    int actual = Tailrace.commandLine().setOut(writer).setErr(writer).execute(arguments);
    assertThat(actual).as("exit status after: %s", output).isEqualTo(status);
    assertThat(output.toString()).doesNotContain("\tat ");
    return output.toString();
  }

  /** {@code tailrace resync} of the pipeline's source. */
  public static String resync(int status, Pipeline pipeline, String... tables) {
    Stream<String> command =
        Stream.of("resync", "--connect", pipeline.worker().url().toString(), pipeline.sourceName());
    return expect(status, Stream.concat(command, Stream.of(tables)).toArray(String[]::new));
  }
}
