package io.tailrace.cli.database;

import io.tailrace.cli.config.DeployedConnector;
import io.tailrace.cli.config.SecretReferences;
import io.tailrace.cli.control.CommandException;
import io.tailrace.cli.rest.ConnectClient;
import io.tailrace.core.config.ConfigKeys;
import io.tailrace.core.config.Findings;
import io.tailrace.core.model.Json;
import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.postgres.SqlStates;
import io.tailrace.sink.postgres.check.ProgressInquiry;
import io.tailrace.sink.postgres.state.StateQueries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What one sink has recorded on its target.
 *
 * @param newestEvents for each topic in Debezium's format, the latest timestamp that was applied
 */
public record SinkProgress(List<FollowedLog> logs, Map<String, Long> newestEvents) {

  /** Asks the sink's worker. Where that gives no answer, uses the sink's login from here. */
  public static SinkProgress read(ConnectClient connect, DeployedConnector sink) {
    Map<String, String> inquiry = new HashMap<>(sink.settings());
    inquiry.put(ProgressInquiry.KEY, "true");
    List<Findings.Finding> replies = connect.validate(sink.kind().className(), inquiry);
    for (Findings.Finding reply : replies) {
      if (reply.key().equals(ProgressInquiry.KEY)) {
        return Json.read(reply.message(), SinkProgress.class);
      }
    }
    String why =
        replies.isEmpty()
            ? "Only the worker knows the sink's login, and its plugin is too old to report."
            : replies.get(0).message();
    return read(urlOf(sink).orElseThrow(() -> new CommandException(why)), sink);
  }

  public static SinkProgress read(ConnectionUrl url, DeployedConnector sink) {
    try (Connection target = Database.open("target", url)) {
      return Database.hasSinkState(target)
          ? Json.fromTree(StateQueries.ofSink(target, sink.name(), sink::reads), SinkProgress.class)
          : new SinkProgress(List.of(), Map.of());
    } catch (SQLException e) {
      throw new CommandException(SqlStates.message(e), e);
    }
  }

  /** Empty if only the worker can fill in the login. */
  public static Optional<ConnectionUrl> urlOf(DeployedConnector sink) {
    return Collections.disjoint(
            SecretReferences.in(sink.settings()),
            List.of(ConfigKeys.URL, ConfigKeys.USER, ConfigKeys.PASSWORD))
        ? Optional.of(
            Database.parse("target", sink.setting(ConfigKeys.URL))
                .withCredentials(
                    sink.settings().get(ConfigKeys.USER), sink.settings().get(ConfigKeys.PASSWORD)))
        : Optional.empty();
  }

  public Optional<FollowedLog> log(String topic) {
    return logs.stream().filter(log -> log.topic().equals(topic)).findAny();
  }
}
