package io.tailrace.source.mssql;

import io.tailrace.core.source.TailraceSourceTask;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.source.mssql.config.Settings;
import org.apache.kafka.common.config.ConfigDef;

/** The task of {@link ChangeTrackingSourceConnector}. */
public final class ChangeTrackingSourceTask extends TailraceSourceTask {
  @Override
  protected ConfigDef definition() {
    return Settings.definition();
  }

  @Override
  protected Source newSource(SourceContext context) {
    return new ChangeTrackingSource(Settings.of(context.config()), context);
  }
}
