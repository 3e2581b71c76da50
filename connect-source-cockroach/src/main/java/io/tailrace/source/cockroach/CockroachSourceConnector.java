package io.tailrace.source.cockroach;

import io.tailrace.core.config.Findings;
import io.tailrace.core.source.TailraceSourceConnector;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.source.cockroach.config.CockroachSettings;
import java.sql.SQLException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;

/** Mirrors the tables of one CockroachDB database through a sinkless changefeed. */
public final class CockroachSourceConnector extends TailraceSourceConnector {
  @Override
  public ConfigDef config() {
    return CockroachSettings.definition();
  }

  @Override
  public Class<? extends Task> taskClass() {
    return CockroachSourceTask.class;
  }

  @Override
  protected void checkDatabase(SourceConfig config, Findings findings) throws SQLException {
    new CockroachPreflight(new CockroachSettings(config), findings).run();
  }
}
