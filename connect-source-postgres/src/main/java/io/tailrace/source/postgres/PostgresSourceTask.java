package io.tailrace.source.postgres;

import io.tailrace.core.source.TailraceSourceTask;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.source.postgres.config.PostgresSettings;
import org.apache.kafka.common.config.ConfigDef;

/** The one task of a {@link PostgresSourceConnector}. */
public final class PostgresSourceTask extends TailraceSourceTask {
  @Override
  protected ConfigDef definition() {
    return PostgresSettings.definition();
  }

  @Override
  protected Source newSource(SourceContext context) {
    return new PostgresSource(PostgresSettings.of(context.config()), context.metrics());
  }
}
