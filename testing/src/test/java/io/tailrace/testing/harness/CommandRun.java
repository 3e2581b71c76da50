package io.tailrace.testing.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** One run of the packaged {@code tailrace} command. Closing it ends what is left of it. */
public final class CommandRun implements AutoCloseable {
  private static final int INTERRUPTED = 130;
  private static final int TERMINATED = 143;

  private final Process process;
  private final Path output;

  private CommandRun(Process process, Path output) {
    this.process = process;
    this.output = output;
  }

  /** Runs the built command in the given working folder. */
  public static CommandRun start(Path folder, String... arguments) {
    return start(Servers.PROJECT.resolve("cli/target/tailrace"), folder, arguments);
  }

  /** Runs the command that is unpacked in {@code home}. */
  public static CommandRun start(Path home, Path folder, String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(home.resolve("bin/tailrace").toString());
    command.addAll(List.of(arguments));
    try {
      Path logs = Files.createDirectories(Path.of("target", "logs"));
      Path output = logs.resolve(Servers.uniqueName("command") + ".log");
      ProcessBuilder builder =
          new ProcessBuilder(command)
              .directory(folder.toFile())
              .redirectErrorStream(true)
              .redirectOutput(output.toFile());
      builder.environment().put("LC_ALL", "C");
      builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
      builder.environment().put("TAILRACE_JAVA_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
      return new CommandRun(builder.start(), output);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** All that it has printed so far, errors included. */
  public String output() {
    try {
      return Files.readString(output);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public void awaitOutput(String text) {
    awaitAsserted(() -> assertThat(output()).contains(text));
  }

  /** Waits for the assertion, but no longer than the command runs. */
  public void awaitAsserted(Runnable assertion) {
    Pipeline.patiently()
        .failFast(() -> assertThat(process.isAlive()).as("still running: %s", output()).isTrue())
        .untilAsserted(assertion::run);
  }

  /** Waits for the end, expects this exit status, and returns the output. */
  public String awaitExit(int status) {
    process.onExit().completeOnTimeout(process, 6, TimeUnit.MINUTES).join();
    assertThat(process.isAlive()).as("still running: %s", output()).isFalse();
    int actual = process.exitValue() == TERMINATED ? INTERRUPTED : process.exitValue();
    assertThat(actual).as("exit status after: %s", output()).isEqualTo(status);
    return output();
  }

  /** The command's process, then those that it has started. */
  public List<ProcessHandle> processes() {
    return Stream.concat(Stream.of(process.toHandle()), process.descendants()).toList();
  }

  /**
   * Interrupts all its processes, as a terminal does. A build in the background ignores that signal
   * and hands this down, so a TERM follows, which a JVM treats alike. Both count as exit status
   * 130.
   */
  public void pressCtrlC() {
    List<ProcessHandle> all = processes();
    for (int i = all.size() - 1; i >= 0; i--) {
      Servers.signal(all.get(i), "INT");
    }
    process.toHandle().destroy();
  }

  @Override
  public void close() {
    process.destroy();
    process.onExit().completeOnTimeout(process, 2, TimeUnit.MINUTES).join().destroyForcibly();
  }
}
