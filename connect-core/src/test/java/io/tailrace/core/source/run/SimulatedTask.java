package io.tailrace.core.source.run;

import io.tailrace.core.log.Encoder;
import io.tailrace.core.log.LogEncoder;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.core.source.api.SourceMetrics;
import io.tailrace.core.source.snapshot.SnapshotJobs;
import io.tailrace.core.spool.Spool;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** The real life cycle, with stand-ins for Connect's producer and for the snapshot threads. */
final class SimulatedTask {
  private static final int FRAME_LIMIT = 700;

  final LifeCycle lifeCycle;

  /** The offset of the last record in the unbroken prefix that Kafka has acknowledged. */
  @Nullable Map<String, ?> acknowledged;

  /** A send has failed. Connect stops the task, but what it has buffered may still land. */
  boolean doomed;

  private final Deque<SourceRecord> buffered = new ArrayDeque<>();
  private final List<Runnable> jobs = new ArrayList<>();

  SimulatedTask(
      Source source, SourceConfig config, @Nullable Map<String, ?> stored, InstantSource clock) {
    Spool spool = config.newSpool();
    lifeCycle =
        new LifeCycle(
            source,
            new SourceContext(config, spool, new SourceMetrics(spool)),
            stored == null ? null : SourceOffset.fromMap(stored),
            () -> new LogEncoder("log", FRAME_LIMIT, (record, weight) -> buffered.add(record)),
            new SnapshotJobs(jobs::add),
            clock);
  }

  /** A life cycle whose snapshot jobs run at once, on the thread that steps it. */
  static LifeCycle withoutThreads(Source source, @Nullable SourceOffset stored, Encoder encoder) {
    SourceConfig config =
        new SourceConfig(
            SourceConfig.definition("", SourceConfig.OnPositionLost.FAIL),
            Map.of("topic.prefix", "log", "connection.url", "url"));
    Spool spool = config.newSpool();
    return new LifeCycle(
        source,
        new SourceContext(config, spool, new SourceMetrics(spool)),
        stored,
        () -> encoder,
        new SnapshotJobs(Runnable::run),
        InstantSource.system());
  }

  void runAJob(Random random) {
    if (!jobs.isEmpty()) {
      jobs.remove(random.nextInt(jobs.size())).run();
    }
  }

  /** Sends some records; {@code twice} as a producer's retry does. */
  void send(List<Object> topic, int most, boolean twice) {
    List<Object> batch = new ArrayList<>();
    while (batch.size() < most && !buffered.isEmpty()) {
      SourceRecord record = buffered.remove();
      batch.add(record.value());
      acknowledged = doomed ? acknowledged : record.sourceOffset();
    }
    topic.addAll(batch);
    if (twice) {
      topic.addAll(batch);
    }
  }

  void loseARecord() {
    doomed |= buffered.poll() != null;
  }
}
