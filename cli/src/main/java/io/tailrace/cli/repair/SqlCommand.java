package io.tailrace.cli.repair;

import io.tailrace.cli.control.Subcommand;
import io.tailrace.source.postgres.setup.TriggerInstaller;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** Prints the SQL of the event triggers, for an administrator to read and run. */
@Command(
    name = "sql",
    description = {
      "Print the SQL that installs or removes the event triggers of a PostgreSQL source.",
      "A connector that is no superuser cannot install them itself. This connects to nothing."
    },
    footer = "%nExample: tailrace sql install | psql -1 -v ON_ERROR_STOP=1 SUPERUSER_URL")
public final class SqlCommand extends Subcommand {
  @Parameters(
      paramLabel = "install|remove",
      description = "install also upgrades; remove does so for all of the database's connectors.")
  private Script script;

  enum Script {
    INSTALL,
    REMOVE
  }

  @Override
  public Integer call() {

    out()
        .print(
            script == Script.INSTALL
                ? TriggerInstaller.script()
                : TriggerInstaller.removalScript());
    out().flush();
    return 0;
  }
}
