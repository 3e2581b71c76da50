package io.tailrace.sink.postgres.check;

import io.tailrace.core.config.ConfigKeys;
import io.tailrace.core.config.Findings;
import io.tailrace.core.model.Json;
import io.tailrace.postgres.Sessions;
import io.tailrace.postgres.SqlStates;
import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.state.StateQueries;
import java.sql.Connection;
import java.sql.SQLException;

/**
 * Tells a client of Connect's REST API how far a sink has got, with the login and the network that
 * only the worker has. Validation is the one request that Connect passes to a plugin and whose
 * reply it passes back. The answer is an error, so no configuration with this key can be stored.
 */
public final class ProgressInquiry {
  /** The key that asks, with any value, and whose error message is the answer in JSON. */
  public static final String KEY = "report.progress";

  private ProgressInquiry() {}

  /** Writes nothing to the target. A failure counts against the URL. */
  public static void answer(SinkConfig config, Findings findings) {
    try (Connection target = Sessions.open(config.url(), "tailrace command")) {
      findings.error(
          KEY, Json.write(StateQueries.ofSink(target, config.name(), config::subscribesTo)));
    } catch (SQLException e) {
      findings.error(ConfigKeys.URL, config.url() + " cannot be read: " + SqlStates.message(e));
    }
  }
}
