package io.tailrace.cli.status;

import static java.util.Objects.requireNonNullElseGet;

import io.tailrace.cli.config.DeployedConnector;
import io.tailrace.cli.control.CommandException;
import io.tailrace.cli.control.Subcommand;
import io.tailrace.cli.database.Database;
import io.tailrace.cli.database.FollowedLog;
import io.tailrace.cli.database.SinkProgress;
import io.tailrace.cli.mirror.WorkerOptions;
import io.tailrace.cli.rest.ConnectClient;
import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.postgres.SqlStates;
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

  @Option(
      names = "--watch",
      description = "Show it anew every two seconds, with bars for copies. Ctrl-C ends it.")
  private boolean watch;

  private @Nullable ConnectionUrl givenTarget;
  private @Nullable ConnectClient client;

  @Override
  public Integer call() throws SQLException {
    // A mistake in the arguments ends a watch too.
    givenTarget = targetUrl == null ? null : Database.parse("target", targetUrl);
    client = worker.isGiven() || targetUrl == null ? worker.client() : null;
    if (watch) {
      new StatusWatch(out(), ScreenSize::ofOutput).run(this::readOrExplain);
      return 0;
    }
    StatusPage page = new StatusPage(all);
    try {
      read(page);
    } finally {
      StatusLine.plain(page.lines()).forEach(this::say);
    }
    return page.exitStatus();
  }

  private StatusPage readOrExplain() {
    StatusPage page = new StatusPage(all);
    try {
      read(page);
    } catch (CommandException e) {
      page.trouble(String.valueOf(e.getMessage()));
    } catch (SQLException e) {
      page.trouble(SqlStates.message(e));
    }
    return page;
  }

  private void read(StatusPage page) throws SQLException {
    if (givenTarget != null && !worker.isGiven()) {
      showDatabase(givenTarget, page);
      return;
    }
    // A mirror that was started again has another port and secret, so a failure forgets these.
    ConnectClient cluster = requireNonNullElseGet(client, worker::client);
    client = null;
    showCluster(cluster, page);
    client = cluster;
  }

  private static void showDatabase(ConnectionUrl url, StatusPage page) throws SQLException {
    try (Connection target = Database.open("target", url)) {
      List<FollowedLog> logs = FollowedLog.readAll(target);
      if (logs.isEmpty()) {
        throw new CommandException("No sink has applied a log to " + url + ".");
      }
      logs.forEach(log -> page.log(url.toString(), log));
    }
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
      Optional<ConnectionUrl> given = Optional.ofNullable(givenTarget);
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
