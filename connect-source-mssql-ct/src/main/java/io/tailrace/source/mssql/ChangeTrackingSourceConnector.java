package io.tailrace.source.mssql;

import io.tailrace.core.config.Findings;
import io.tailrace.core.source.TailraceSourceConnector;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.source.mssql.config.Settings;
import io.tailrace.source.mssql.session.Session;
import java.sql.SQLException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;

/** The source connector for SQL Server and Azure SQL. */
public final class ChangeTrackingSourceConnector extends TailraceSourceConnector {
  @Override
  public ConfigDef config() {
    return Settings.definition();
  }

  @Override
  public Class<? extends Task> taskClass() {
    return ChangeTrackingSourceTask.class;
  }

  @Override
  protected void checkDatabase(SourceConfig config, Findings findings) throws SQLException {
    Settings settings = Settings.of(config);
    try (Session session = Session.connect(settings.server())) {
      new Preflight(session, settings, findings).run();
    }
  }
}
