package io.tailrace.cli.control;

import java.io.PrintWriter;
import java.util.concurrent.Callable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A subcommand, with the streams that picocli gives it. It returns its exit status. */
public abstract class Subcommand implements Callable<Integer> {
  @Spec private CommandSpec spec;

  protected final PrintWriter out() {
    return spec.commandLine().getOut();
  }

  protected final PrintWriter err() {
    return spec.commandLine().getErr();
  }

  protected final void say(String text) {
    out().println(text);
  }
}
