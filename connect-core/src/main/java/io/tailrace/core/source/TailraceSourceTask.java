package io.tailrace.core.source;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.config.Findings;
import io.tailrace.core.log.ProbeRecord;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.log.TrackedRecord;
import io.tailrace.core.runtime.Release;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.core.source.api.SourceMetrics;
import io.tailrace.core.spool.Spool;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.jspecify.annotations.Nullable;

/** Maps Connect's task calls onto the life cycle of a {@link Source}. */
public abstract class TailraceSourceTask extends SourceTask {
  /** Connect can stop or pause a task only between polls. */
  private static final Duration POLL_PATIENCE = Duration.ofMillis(200);

  /** Connect's commit thread can call before start and during stop. */
  private volatile @Nullable SourceThreads threads;

  /** The connector's keys. */
  protected abstract ConfigDef definition();

  /** A source that has not connected yet. */
  protected abstract Source newSource(SourceContext context);

  @Override
  public String version() {
    return Release.VERSION;
  }

  @Override
  public void start(Map<String, String> settings) {
    // Connect validates a configuration when it is submitted, not when a task restarts.
    Findings findings = new Findings();
    UnsafeSettings.check(settings, definition().names(), findings);
    findings.throwErrors();
    SourceConfig config = new SourceConfig(definition(), settings);
    Spool spool = config.newSpool();
    SourceContext parts = new SourceContext(config, spool, new SourceMetrics(spool));
    threads =
        new SourceThreads(
            newSource(parts), parts, () -> storedOffset(config), context.transactionContext());
    threads.start();
  }

  private @Nullable SourceOffset storedOffset(SourceConfig config) {
    Map<String, Object> stored =
        context.offsetStorageReader().offset(SourceOffset.partition(config.topicPrefix()));
    return stored == null ? null : SourceOffset.fromMap(stored);
  }

  @Override
  public List<SourceRecord> poll() throws InterruptedException {
    return requireNonNull(threads).poll(POLL_PATIENCE);
  }

  @Override
  public void commitRecord(SourceRecord record, @Nullable RecordMetadata metadata) {
    if (record instanceof TrackedRecord tracked) {
      tracked.delivered(metadata == null ? -1 : metadata.offset());
    } else if (record instanceof ProbeRecord probe) {
      probe.delivered(metadata == null ? 0 : metadata.partition());
    }
    requireNonNull(threads).delivered();
  }

  @Override
  public void commit() {
    if (threads != null) {
      threads.committed();
    }
  }

  @Override
  public void stop() {
    if (threads != null) {
      threads.stop();
    }
  }
}
