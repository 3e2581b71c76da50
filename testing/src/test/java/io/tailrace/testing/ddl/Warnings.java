package io.tailrace.testing.ddl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.stream.Collectors;

/** Collects what this JVM logs, and passes it on when closed. */
public final class Warnings implements AutoCloseable {
  private final PrintStream console = System.err;
  private final ByteArrayOutputStream logged = new ByteArrayOutputStream();

  public Warnings() {
    System.setErr(new PrintStream(logged, true, UTF_8));
  }

  public String text() {
    return logged
        .toString(UTF_8)
        .lines()
        .filter(line -> line.contains(" WARN "))
        .collect(Collectors.joining("\n"));
  }

  @Override
  public void close() {
    System.setErr(console);
    console.print(logged.toString(UTF_8));
  }
}
