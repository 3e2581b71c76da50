package io.tailrace.testing.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.source.api.SourceMetricsMXBean;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.management.JMX;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.apache.kafka.connect.source.SourceTaskContext;
import org.apache.kafka.connect.storage.OffsetStorageReader;
import org.jspecify.annotations.Nullable;

/** The task without a worker, so that a test decides when records are taken and offsets stored. */
public final class LocalTask implements AutoCloseable {
  private final String name = Servers.uniqueName("local");
  private final SourceTask task;
  private final List<SourceOffset> offsets = new ArrayList<>();
  private volatile @Nullable SourceOffset stored;
  private Consumer<SourceRecord> listener = record -> {};

  /** Starts the task after an offset, or for the first time. */
  public LocalTask(SourceTask task, Map<String, String> settings, @Nullable SourceOffset from) {
    this.task = task;
    stored = from;
    Map<String, String> config = new HashMap<>(settings);
    config.putAll(Map.of("name", name, "topic.prefix", "local"));
    OffsetStorageReader store =
        answering(
            OffsetStorageReader.class, "offset", () -> stored == null ? null : stored.toMap());
    task.initialize(answering(SourceTaskContext.class, "offsetStorageReader", () -> store));
    task.start(config);
  }

  /** Answers one method of an interface, and the others with null. */
  private static <T> T answering(Class<T> type, String method, Supplier<@Nullable Object> answer) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, called, args) -> called.getName().equals(method) ? answer.get() : null));
  }

  public void onRecord(Consumer<SourceRecord> newListener) {
    listener = newListener;
  }

  /** Takes records until the condition holds. */
  public void pollUntil(BooleanSupplier condition) {
    pollUntilAsserted(() -> assertThat(condition.getAsBoolean()).isTrue());
  }

  void pollUntilAsserted(Runnable assertion) {
    Pipeline.patiently()
        .pollInterval(Duration.ofMillis(1))
        .untilAsserted(
            () -> {
              for (SourceRecord record :
                  Objects.requireNonNullElse(task.poll(), List.<SourceRecord>of())) {
                offsets.add(SourceOffset.fromMap(record.sourceOffset()));
                listener.accept(record);
                task.commitRecord(record, null);
              }
              assertion.run();
            });
  }

  /** Takes records until the last one's offset matches, and returns that. */
  public SourceOffset pollToOffset(Predicate<SourceOffset> wanted) {
    pollUntil(() -> !offsets.isEmpty() && wanted.test(lastOffset()));
    return lastOffset();
  }

  public SourceOffset pollUntilCopied(int tables) {
    return pollToOffset(offset -> offset.finished().size() == tables);
  }

  /** The offsets of all records taken so far. */
  public List<SourceOffset> offsets() {
    return offsets;
  }

  private SourceOffset lastOffset() {
    return offsets.get(offsets.size() - 1);
  }

  /** Does what the worker does at a flush, having stored this offset. */
  public void commit(@Nullable SourceOffset acknowledged) throws InterruptedException {
    stored = acknowledged;
    task.commit();
  }

  public SourceMetricsMXBean metrics() throws MalformedObjectNameException {
    return JMX.newMXBeanProxy(
        ManagementFactory.getPlatformMBeanServer(),
        new ObjectName("io.tailrace:type=source,connector=\"" + name + "\",task=0"),
        SourceMetricsMXBean.class);
  }

  public List<Thread> threads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().equals("tailrace-" + name))
        .toList();
  }

  /** Whether the task has more records than it may keep, and waits for them to be taken. */
  public boolean waitsForThePoll() {
    return threads().stream()
        .filter(thread -> thread.getState() == Thread.State.WAITING)
        .flatMap(thread -> Stream.of(thread.getStackTrace()))
        .anyMatch(frame -> frame.getClassName().endsWith("Outbox"));
  }

  @Override
  public void close() {
    task.stop();
  }
}
