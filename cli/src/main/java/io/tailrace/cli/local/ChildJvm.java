package io.tailrace.cli.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.cli.control.CommandException;
import io.tailrace.cli.control.Deadline;
import io.tailrace.cli.control.Polling;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.net.BindException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A server in a JVM of its own, which can be stopped or killed and started again. */
public final class ChildJvm {
  private static final Duration START_TIMEOUT = Duration.ofMinutes(5);
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(30);

  /**
   * Ctrl-C reaches every process of the terminal. The children ignore it, so that the parent can
   * stop the worker while the broker is still there to take its offsets.
   */
  private static final List<String> IGNORING_CTRL_C =
      List.of("sh", "-c", "trap '' INT; exec \"$@\"", "sh");

  private static final List<String> JVM_DEFAULTS =
      List.of(
          "-Xmx1g",
          "-XX:+ExitOnOutOfMemoryError",
          "-Djava.awt.headless=true",
          "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
          "-Dorg.slf4j.simpleLogger.log.io.tailrace=info",
          "-Dorg.slf4j.simpleLogger.showDateTime=true",
          "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd HH:mm:ss.SSS");

  private final Program program;
  private final Path log;
  private final ProcessBuilder launcher;
  private final BooleanSupplier ready;
  private volatile @Nullable Process process;

  /**
   * A kind of server.
   *
   * @param listening what its logger says, at the level INFO, once it has all of its ports. Until
   *     then whoever answers on them may be another program, which must be neither believed nor
   *     sent a secret
   */
  record Program(String name, String mainClass, String logger, String listening) {}

  /** Writes {@code name.properties} into the folder; {@code name.log} will stand beside it. */
  ChildJvm(
      Distribution installation,
      Path folder,
      Program program,
      Map<String, String> defaults,
      ServerOverrides settings,
      BooleanSupplier ready)
      throws IOException {
    this.program = program;
    this.log = folder.resolve(program.name() + ".log");
    this.ready = ready;
    Path file = folder.resolve(program.name() + ".properties");
    write(file, defaults, settings.properties());

    List<String> command = new ArrayList<>(IGNORING_CTRL_C);
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(JVM_DEFAULTS);
    command.addAll(settings.jvmOptions());
    command.add("-Dorg.slf4j.simpleLogger.log." + program.logger() + "=info");
    command.addAll(List.of("-cp", installation.classpath()));
    command.addAll(List.of(Tether.class.getName(), program.mainClass(), file.toString()));
    launcher =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(Redirect.appendTo(log.toFile()));
    launcher.environment().putAll(settings.environment());
  }

  private static void write(Path file, Map<String, String> defaults, Map<String, String> overrides)
      throws IOException {
    Properties properties = new Properties();
    properties.putAll(defaults);
    properties.putAll(overrides);
    Files.createDirectories(file.getParent());
    // It may get a secret, and somebody may hold the old file open.
    Files.deleteIfExists(file);
    try (OutputStream out = Files.newOutputStream(file)) {
      properties.store(out, "Written anew at every start");
    }
  }

  /**
   * Starts the process, on the same ports and data as before, and waits until it serves.
   *
   * @throws BindException if another program has one of the server's ports
   */
  public void start() throws IOException {
    if (isAlive()) {
      throw new IllegalStateException("The " + program.name() + " is already running");
    }
    long earlier = Files.exists(log) ? Files.size(log) : 0;
    process = launcher.start();
    try {
      await(() -> hasLogged(earlier, program.listening()));
      await(ready::getAsBoolean);
    } catch (IOException | RuntimeException e) {
      kill();
      if (hasLogged(earlier, BindException.class.getName())) {
        throw new BindException(
            "Another program has taken a port of the " + program.name() + ". See " + log + ".");
      }
      throw e;
    }
  }

  private void await(Polling.Condition<IOException> condition) throws IOException {
    boolean inTime =
        Polling.until(Deadline.after(START_TIMEOUT), () -> !isAlive() || condition.holds());
    requireAlive();
    if (!inTime) {
      throw new CommandException(
          "The " + program.name() + " did not start in time. See " + log + ".");
    }
  }

  private boolean hasLogged(long from, String words) throws IOException {
    try (InputStream in = new FileInputStream(log.toFile())) {
      in.skipNBytes(from);
      return new String(in.readAllBytes(), UTF_8).contains(words);
    }
  }

  public boolean isAlive() {
    Process current = process;
    return current != null && current.isAlive();
  }

  public void requireAlive() {
    if (!isAlive()) {
      throw new CommandException("The " + program.name() + " has stopped. See " + log + ".");
    }
  }

  public Path log() {
    return log;
  }

  /** Asks the process to stop, and kills it if it takes too long. */
  void stop() {
    Process current = process;
    if (current == null) {
      return;
    }
    // Process.destroy() would also close the pipe, which cuts the tether.
    current.toHandle().destroy();
    try {
      current.waitFor(STOP_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    kill();
  }

  /** Ends the process as {@code kill -9} does, and waits until it is gone. */
  public void kill() {
    Process current = process;
    if (current != null) {
      current.destroyForcibly().onExit().join();
    }
  }
}
