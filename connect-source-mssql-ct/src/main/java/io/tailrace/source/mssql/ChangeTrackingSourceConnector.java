package io.tailrace.source.mssql;

import io.tailrace.core.config.Findings;
import io.tailrace.core.source.TailraceSourceConnector;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.source.mssql.config.SqlServerSettings;
import io.tailrace.source.mssql.jdbc.Session;
import java.sql.SQLException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;

/** The source connector for SQL Server and Azure SQL. */
public final class ChangeTrackingSourceConnector extends TailraceSourceConnector {
  @Override
  public ConfigDef config() {
    return SqlServerSettings.definition();
  }

  @Override
  public Class<? extends Task> taskClass() {
    return ChangeTrackingSourceTask.class;
  }

  @Override
  protected void checkDatabase(SourceConfig config, Findings findings) throws SQLException {
    SqlServerSettings settings = SqlServerSettings.of(config);
    try (Session session = Session.connect(settings.server())) {
      new SqlServerPreflight(session, settings, findings).run();
    }
  }
}
