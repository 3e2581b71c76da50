package io.tailrace.sink.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.sink.postgres.metrics.SinkMetricsMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.JMX;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;

/**
 * The real sink task under a stand-in for a worker. It gets records only while a test waits on it,
 * so a task that is left alone is as good as frozen.
 */
final class LocalSink implements SinkTaskContext, AutoCloseable {
  private final PostgresSinkTask task = new PostgresSinkTask();
  private final String name = UUID.randomUUID().toString();
  private final Map<String, String> settings;
  private final Map<TopicPartition, List<Object>> logs;
  private final Map<TopicPartition, Long> positions = new HashMap<>();
  private final Set<TopicPartition> paused = new HashSet<>();

  LocalSink(Map<String, String> settings, TestLog... logs) {
    this(
        settings,
        Stream.of(logs)
            .flatMap(log -> log.partitions.entrySet().stream())
            .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)));
  }

  LocalSink(Map<String, String> settings, Map<TopicPartition, List<Object>> logs) {
    this.settings = new HashMap<>(settings);
    this.settings.put("name", name);
    this.logs = logs;
    logs.keySet().forEach(partition -> positions.put(partition, 0L));
    task.initialize(this);
    task.start(this.settings);
    task.open(assignment());
  }

  /** The settings for a target, and more as {@code key=value}. */
  static Map<String, String> settings(TestDatabase target, String... more) {
    Map<String, String> settings = new HashMap<>(target.connectionConfig());
    Stream.of(more).map(it -> it.split("=", 2)).forEach(pair -> settings.put(pair[0], pair[1]));
    return settings;
  }

  /** Runs a task until the target has the whole log. */
  static void apply(Map<String, String> settings, TestLog log) {
    try (LocalSink task = new LocalSink(settings, log)) {
      task.catchUp();
    }
  }

  /** Runs a task until it fails, and returns its message. */
  static String failure(Map<String, String> settings, TestLog... logs) {
    Map<String, String> impatient = new HashMap<>(settings);
    impatient.putIfAbsent("fault.timeout.ms", "300");
    try (LocalSink task = new LocalSink(impatient, logs)) {
      return task.awaitFailure();
    }
  }

  void catchUp() {
    runUntil(() -> logs.keySet().stream().filter(it -> it.partition() == 0).allMatch(this::hasAll));
  }

  boolean hasAll(TopicPartition log) {
    Map<TopicPartition, OffsetAndMetadata> delivered = new HashMap<>();
    positions.forEach((partition, next) -> delivered.put(partition, new OffsetAndMetadata(next)));
    return new OffsetAndMetadata(logs.get(log).size()).equals(task.preCommit(delivered).get(log));
  }

  String awaitFailure() {
    Throwable failure = catchThrowable(() -> runUntil(() -> false));
    assertThat(failure).isInstanceOf(ConnectException.class);
    return failure.getMessage();
  }

  void runUntil(BooleanSupplier condition) {
    await()
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> {
              task.put(poll());
              return condition.getAsBoolean();
            });
  }

  /** Takes all partitions away and gives them back. As in a worker, pauses outlast that. */
  void rebalance() {
    task.close(assignment());
    positions.replaceAll((partition, next) -> 0L);
    task.open(assignment());
  }

  /** As if the consumer group had read all of a partition. */
  void skipToEnd(TopicPartition partition) {
    positions.put(partition, (long) logs.get(partition).size());
  }

  boolean isPaused(TestLog log) {
    return paused.contains(log.partition);
  }

  SinkMetricsMXBean metrics() {
    try {
      return JMX.newMXBeanProxy(
          ManagementFactory.getPlatformMBeanServer(),
          new ObjectName("io.tailrace:type=sink,connector=\"" + name + "\",task=0"),
          SinkMetricsMXBean.class);
    } catch (MalformedObjectNameException e) {
      throw new IllegalStateException(e);
    }
  }

  private List<SinkRecord> poll() {
    List<SinkRecord> polled = new ArrayList<>();
    logs.forEach(
        (log, values) -> {
          int next = positions.get(log).intValue();
          for (; next < values.size() && !paused.contains(log); next++) {
            polled.add(
                new SinkRecord(
                    log.topic(), log.partition(), null, null, null, values.get(next), next));
          }
          positions.put(log, (long) next);
        });
    return polled;
  }

  @Override
  public Map<String, String> configs() {
    return settings;
  }

  @Override
  public void offset(Map<TopicPartition, Long> offsets) {
    positions.putAll(offsets);
  }

  @Override
  public void offset(TopicPartition partition, long offset) {
    positions.put(partition, offset);
  }

  @Override
  public void timeout(long millis) {}

  @Override
  public Set<TopicPartition> assignment() {
    return logs.keySet();
  }

  @Override
  public void pause(TopicPartition... partitions) {
    paused.addAll(List.of(partitions));
  }

  @Override
  public void resume(TopicPartition... partitions) {
    List.of(partitions).forEach(paused::remove);
  }

  @Override
  public void requestCommit() {}

  @Override
  public PluginMetrics pluginMetrics() {
    throw new UnsupportedOperationException();
  }

  @Override
  public void close() {
    task.close(assignment());
    task.stop();
  }
}
