package io.tailrace.cli.status;

import io.tailrace.cli.config.DeployedConnector;
import io.tailrace.cli.control.CommandException;
import io.tailrace.cli.control.Subcommand;
import io.tailrace.cli.database.Database;
import io.tailrace.cli.database.FollowedLog;
import io.tailrace.cli.database.SinkProgress;
import io.tailrace.cli.mirror.WorkerOptions;
import io.tailrace.cli.rest.ConnectClient;
import io.tailrace.postgres.ConnectionUrl;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Shows each pipeline: its connectors as Connect has them, and its progress as the target has. */
@Command(
    name = "status",
    description = {
      "Show the pipelines of a Connect cluster: their state, their lag and each table's copy.",
      "Lag and tables are read from each sink's database, through its worker."
    },
    footer = "%nExit status: 0 all is well, 1 something needs attention, 2 could not tell.",
    sortOptions = false)
public final class StatusCommand extends Subcommand {
  @Mixin private WorkerOptions worker;

  @Option(
      names = "--target",
      paramLabel = "TARGET_URL",
      description = "Read this database from here instead. It also works alone.")
  private @Nullable String targetUrl;

  @Option(names = "--all", description = "List live tables too.")
  private boolean all;

  @Override
  public Integer call() throws SQLException {
    StatusPage page = new StatusPage(out(), all);
    if (worker.isGiven() || targetUrl == null) {
      showCluster(worker.client(), page);
    } else {
      ConnectionUrl url = Database.parse("target", targetUrl);
      try (Connection target = Database.open("target", url)) {
        List<FollowedLog> logs = FollowedLog.readAll(target);
        if (logs.isEmpty()) {
          throw new CommandException("No sink has applied a log to " + url + ".");
        }
        logs.forEach(log -> page.log(url.toString(), log));
      }
    }
    return page.exitStatus();
  }

  private void showCluster(ConnectClient cluster, StatusPage page) {
    List<DeployedConnector> connectors = DeployedConnector.readAll(cluster);
    if (connectors.isEmpty()) {
      throw new CommandException("The cluster has none of Tailrace's connectors.");
    }
    List<DeployedConnector> sources =
        connectors.stream().filter(DeployedConnector::isSource).toList();
    List<DeployedConnector> unread = new ArrayList<>(sources);
    for (DeployedConnector sink : connectors) {
      if (!sink.isSource()) {
        List<DeployedConnector> own =
            sources.stream().filter(source -> sink.reads(source.topic())).toList();
        unread.removeAll(own);
        page.beginPipeline();
        own.forEach(
            source -> page.source(source, cluster.status(source.name()), source.offset(cluster)));
        page.sink(sink, cluster.status(sink.name()));
        showTarget(cluster, sink, page);
      }
    }
    for (DeployedConnector source : unread) {
      page.beginPipeline();
      page.source(source, cluster.status(source.name()), source.offset(cluster));
    }
  }

  private void showTarget(ConnectClient cluster, DeployedConnector sink, StatusPage page) {
    try {
      Optional<ConnectionUrl> given =
          Optional.ofNullable(targetUrl).map(url -> Database.parse("target", url));
      SinkProgress progress =
          given
              .map(url -> SinkProgress.read(url, sink))
              .orElseGet(() -> SinkProgress.read(cluster, sink));
      String target =
          given
              .or(() -> SinkProgress.urlOf(sink))
              .map(ConnectionUrl::toString)
              .orElse("of " + sink);
      progress.logs().forEach(log -> page.log(target, log));
      if (progress.logs().isEmpty()) {
        page.noLog(target);
      }
    } catch (CommandException e) {
      page.unreadTarget(String.valueOf(e.getMessage()));
    }
  }
}
