package io.tailrace.source.postgres.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;

/** What is logged while this is open. */
final class Logged implements AutoCloseable {
  private final PrintStream before = System.err;
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

  Logged() {
    System.setErr(new PrintStream(bytes, true, UTF_8));
  }

  List<String> lines(String containing) {
    return bytes.toString(UTF_8).lines().filter(line -> line.contains(containing)).toList();
  }

  @Override
  public void close() {
    System.setErr(before);
    before.print(bytes.toString(UTF_8));
  }
}
