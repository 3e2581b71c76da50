package io.tailrace.cli.repair;

import static java.util.Objects.requireNonNullElse;

import io.tailrace.cli.config.TableNames;
import io.tailrace.cli.control.Deadline;
import io.tailrace.cli.control.Subcommand;
import io.tailrace.cli.mirror.WorkerOptions;
import io.tailrace.cli.rest.ConnectClient;
import io.tailrace.cli.rest.WorkerUrl;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * Asks a source, through its configuration, for new snapshots, and sees that its sinks take them
 * up.
 */
@Command(
    name = "resync",
    description = {
      "Have a source copy some or all of its tables again, while the others keep flowing.",
      "The target keeps a table's old rows until the new ones are all there. This mends rows that differ, broken tables, quarantined changes and, for all tables, a lost position. A failed source, and failed sinks of its topic, are restarted."
    },
    footer =
        "%nExit status: 0 every sink has begun the copy, 1 a name matched no table or one that may be named is broken, 2 not taken up.",
    sortOptions = false)
public final class ResyncCommand extends Subcommand {

  @Mixin private WorkerOptions worker;

  @Parameters(
      index = "0",
      paramLabel = "SOURCE",
      description = "The source connector's name, or its topic.prefix.")
  private String name;

  @Parameters(
      index = "1..*",
      paramLabel = "SCHEMA.TABLE",
      description = "As the source names them; * stands for any characters. By default, all.")
  private List<String> tables = new ArrayList<>();

  @Option(
      names = "--wait",
      paramLabel = "SECONDS",
      defaultValue = "180",
      description = "How long to wait for the source and its sinks (default: ${DEFAULT-VALUE}).")
  private int seconds;

  @Option(
      names = "--sinks",
      paramLabel = "URL",
      converter = WorkerUrl.class,
      description = "A worker of the sinks' Connect cluster, if they run apart from the source.")
  private @Nullable ConnectClient sinks;

  @Override
  public Integer call() {
    ConnectClient connect = worker.client();
    return new Resync(
            connect,
            requireNonNullElse(sinks, connect),
            Deadline.after(Duration.ofSeconds(seconds)),
            out())
        .run(name, TableNames.parse(tables));
  }
}
