package io.tailrace.source.mssql;

import io.tailrace.core.source.TailraceSourceTask;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.source.mssql.config.SqlServerSettings;
import org.apache.kafka.common.config.ConfigDef;

/** The task of {@link ChangeTrackingSourceConnector}. */
public final class ChangeTrackingSourceTask extends TailraceSourceTask {
  @Override
  protected ConfigDef definition() {
    return SqlServerSettings.definition();
  }

  @Override
  protected Source newSource(SourceContext context) {
    return new ChangeTrackingSource(context);
  }
}
