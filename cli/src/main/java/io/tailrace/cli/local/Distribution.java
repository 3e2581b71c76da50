package io.tailrace.cli.local;

import io.tailrace.cli.control.CommandException;
import java.io.File;
import java.nio.file.Path;

/**
 * Where the child processes find their code.
 *
 * @param commandJar the jar of this command, for its launchers
 * @param kafkaJars a folder with Kafka's jars and an SLF4J binding
 * @param plugins a folder with the unpacked plugin zips
 */
public record Distribution(Path commandJar, Path kafkaJars, Path plugins) {
  /** The installation that {@code bin/tailrace} was started from. */
  public static Distribution current() {
    String home = System.getProperty("tailrace.home");
    if (home == null) {
      throw new CommandException("tailrace.home is not set. Start this through bin/tailrace.");
    }
    return at(Path.of(home));
  }

  public static Distribution at(Path home) {
    Path root = home.toAbsolutePath().normalize();
    return new Distribution(
        root.resolve("lib/tailrace.jar"), root.resolve("lib/kafka"), root.resolve("plugins"));
  }

  String classpath() {
    return commandJar + File.pathSeparator + kafkaJars + File.separator + "*";
  }
}
