package io.tailrace.cli.repair;

import io.tailrace.source.postgres.setup.TriggerInstaller;
import java.io.PrintWriter;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Prints the SQL of the event triggers, for an administrator to read and run. */
@Command(
    name = "sql",
    description = {
      "Print the SQL that installs or removes the event triggers of a PostgreSQL source.",
      "A connector that is no superuser cannot install them itself. This connects to nothing."
    },
    footer = "%nExample: tailrace sql install | psql -1 -v ON_ERROR_STOP=1 SUPERUSER_URL")
public final class SqlCommand implements Runnable {
  @Parameters(
      paramLabel = "install|remove",
      description = "install also upgrades; remove does so for all of the database's connectors.")
  private Script script;

  @Spec private CommandSpec spec;

  enum Script {
    INSTALL,
    REMOVE
  }

  @Override
  public void run() {
    PrintWriter out = spec.commandLine().getOut();
    out.print(
        script == Script.INSTALL ? TriggerInstaller.script() : TriggerInstaller.removalScript());
    out.flush();
  }
}
