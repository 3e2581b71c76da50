package io.tailrace.source.cockroach;

import io.tailrace.core.source.TailraceSourceTask;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.source.cockroach.config.CockroachSettings;
import org.apache.kafka.common.config.ConfigDef;

/** The one task of a {@link CockroachSourceConnector}. */
public final class CockroachSourceTask extends TailraceSourceTask {
  @Override
  protected ConfigDef definition() {
    return CockroachSettings.definition();
  }

  @Override
  protected Source newSource(SourceContext context) {
    return new CockroachSource(context);
  }
}
