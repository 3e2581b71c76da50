package io.tailrace.cli.repair;

import io.tailrace.cli.control.CommandException;
import io.tailrace.cli.control.Deadline;
import io.tailrace.cli.control.Subcommand;
import io.tailrace.cli.control.TerminalText;
import io.tailrace.cli.database.Database;
import io.tailrace.cli.mirror.WorkerOptions;
import io.tailrace.cli.rest.ConnectClient;
import io.tailrace.postgres.ConnectionUrl;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Lists the target's dead letters, and has them tried again. */
@Command(
    name = "quarantine",
    description = {
      "List the rows and schema changes that a target has refused under on.row.error=quarantine.",
      "They are in its table tailrace.dead_letters. Mend the cause, then give --retry."
    },
    footer = "%nExit status: 0 none are left, 1 some are, 2 could not tell.",
    sortOptions = false)
public final class QuarantineCommand extends Subcommand {
  @Parameters(paramLabel = "TARGET_URL", description = Database.URL_FORM)
  private String targetUrl;

  @Option(
      names = "--limit",
      paramLabel = "ROWS",
      defaultValue = "20",
      description = "How many to list, oldest first (default: ${DEFAULT-VALUE}).")
  private int limit;

  @Option(names = "--json", description = "Print them as JSON, with the whole rows.")
  private boolean json;

  @Option(
      names = "--retry",
      description =
          "First have the running sink try its schema changes again. With --connect or --state, also resync the tables that lack rows.")
  private boolean retry;

  @Mixin private WorkerOptions worker;

  @Option(
      names = "--wait",
      paramLabel = "SECONDS",
      defaultValue = "180",
      description = "How long a retry may take (default: ${DEFAULT-VALUE}).")
  private int seconds;

  @Override
  public Integer call() throws SQLException {
    if (limit < 0) {
      throw new CommandException("--limit must be 0 or more.");
    }
    ConnectionUrl url = Database.parse("target", targetUrl);

    try (Connection target = Database.open("target", url)) {
      if (!Database.hasSinkState(target)) {
        throw new CommandException("No sink has written to " + url + ". Give the target's URL.");
      }
      Deadline deadline = Deadline.after(Duration.ofSeconds(seconds));
      PrintWriter progress = json ? err() : out();
      QuarantineRetry retries = new QuarantineRetry(target, deadline, progress);
      if (retry) {
        // Commands first: they may be the rows' cause, or turn out to need a snapshot themselves.
        retries.retryCommands();
        if (worker.isGiven()) {
          ConnectClient connect = worker.client();
          retries.copyTables(new Resync(connect, connect, deadline, progress));
        }
      }
      Quarantine left = Quarantine.read(target, limit);
      if (json) {
        say(TerminalText.json(left));
      } else {
        left.print(out());
        retries.advice().forEach(line -> say(TerminalText.oneLine(line)));
      }
      return left.counts().isEmpty() ? 0 : 1;
    }
  }
}
