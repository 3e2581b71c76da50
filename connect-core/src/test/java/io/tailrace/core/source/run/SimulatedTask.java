package io.tailrace.core.source.run;

import io.tailrace.core.log.Encoder;
import io.tailrace.core.log.FrameCutter;
import io.tailrace.core.log.LogEncoder;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.core.source.api.SourceMetrics;
import io.tailrace.core.source.snapshot.SnapshotJobs;
import io.tailrace.core.spool.Spool;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;

/** The real life cycle, with stand-ins for Connect's producer and for the snapshot threads. */
final class SimulatedTask {
  private static final ConfigDef DEFINITION =
      SourceConfig.definition("", SourceConfig.OnPositionLost.SNAPSHOT);

  final LifeCycle lifeCycle;
  final SimulatedProducer producer;
  private final List<Runnable> jobs = new ArrayList<>();

  SimulatedTask(
      Source source,
      SourceConfig config,
      @Nullable Map<String, ?> stored,
      InstantSource clock,
      SimulatedProducer producer,
      Function<Encoder.Output, Encoder> encoders) {
    this.producer = producer;
    Spool spool = config.newSpool();
    lifeCycle =
        new LifeCycle(
            source,
            new SourceContext(config, spool, new SourceMetrics(spool)),
            stored == null ? null : SourceOffset.fromMap(stored),
            () -> encoders.apply(producer),
            new SnapshotJobs(jobs::add),
            clock);
  }

  /** A task that writes a log of one partition. */
  static SimulatedTask of(
      Source source, SourceConfig config, @Nullable Map<String, ?> stored, InstantSource clock) {
    return new SimulatedTask(
        source,
        config,
        stored,
        clock,
        onePartition(),
        out -> new LogEncoder("log", 1, FrameCutter.MOST_BYTES, out));
  }

  static SimulatedTask of(
      Source source, Map<String, String> settings, InstantSource clock, Encoder encoder) {
    return new SimulatedTask(source, config(settings), null, clock, onePartition(), out -> encoder);
  }

  private static SimulatedProducer onePartition() {
    return new SimulatedProducer(new SimulatedTopic(1), new Conditions(0));
  }

  static SourceConfig config(Map<String, String> settings) {
    Map<String, String> all = new HashMap<>(Map.of("topic.prefix", "log", "connection.url", "url"));
    all.putAll(settings);
    return new SourceConfig(DEFINITION, all);
  }

  /** A life cycle whose snapshot jobs run at once, on the thread that steps it. */
  static LifeCycle withoutThreads(Source source, @Nullable SourceOffset stored, Encoder encoder) {
    SourceConfig config = config(Map.of());
    Spool spool = config.newSpool();
    return new LifeCycle(
        source,
        new SourceContext(config, spool, new SourceMetrics(spool)),
        stored,
        () -> encoder,
        new SnapshotJobs(Runnable::run),
        InstantSource.system());
  }

  List<Runnable> takeJobs() {
    List<Runnable> taken = List.copyOf(jobs);
    jobs.clear();
    return taken;
  }

  /** Returns whether there was one. */
  boolean runAJob(Random random) {
    if (jobs.isEmpty()) {
      return false;
    }
    jobs.remove(random.nextInt(jobs.size())).run();
    return true;
  }
}
