package io.tailrace.testing.stop;

import io.tailrace.core.log.Frame;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.sink.postgres.PostgresSinkTask;
import io.tailrace.source.postgres.PostgresSourceTask;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.apache.kafka.connect.source.SourceTaskContext;
import org.apache.kafka.connect.storage.OffsetStorageReader;

/**
 * A source task and a sink task in this JVM, with a stand-in for the worker between them. They are
 * started from a thread group of their own, which every thread that they make inherits.
 */
final class Tasks {
  private final String name = Servers.uniqueName("stop");
  private final ThreadGroup group = new ThreadGroup(name);
  private final SourceTask source = new PostgresSourceTask();
  private final SinkTask sink = new PostgresSinkTask();
  private long offset;
  private boolean sinkListens;

  Tasks(TestDatabase from, TestDatabase to) {
    OffsetStorageReader empty = standIn(OffsetStorageReader.class, (self, method, args) -> null);
    source.initialize(
        standIn(
            SourceTaskContext.class,
            (self, method, args) -> method.getName().equals("offsetStorageReader") ? empty : null));
    sink.initialize(
        standIn(
            SinkTaskContext.class,
            (self, method, args) -> {
              sinkListens |= method.getName().equals("offset");
              return null;
            }));
    CompletableFuture.runAsync(
            () -> {
              source.start(config(from));
              sink.start(config(to));
              sink.open(List.of(new TopicPartition(name, 0)));
              // Shows that the topic is a log. The sink drops it, and seeks.
              Struct frame = new Frame("earlier", 1, Frame.End.WHOLE, "").toStruct();
              sink.put(List.of(new SinkRecord(name, 0, null, null, Frame.SCHEMA, frame, 0)));
            },
            task -> new Thread(group, task).start())
        .join();
  }

  private static <T> T standIn(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  private Map<String, String> config(TestDatabase database) {
    Map<String, String> config = new HashMap<>(database.connectionConfig());
    config.putAll(Map.of("name", name, "topic.prefix", name));
    return config;
  }

  /** Carries records from the source to the sink until the condition holds. */
  void carryUntil(Callable<Boolean> condition) {
    Pipeline.patiently()
        .pollInterval(Duration.ofMillis(10))
        .until(
            () -> {
              List<SinkRecord> records = new ArrayList<>();
              for (SourceRecord sent : sinkListens ? source.poll() : List.<SourceRecord>of()) {
                records.add(
                    new SinkRecord(
                        name, 0, null, null, sent.valueSchema(), sent.value(), offset++));
                source.commitRecord(sent, null);
              }
              sink.put(records);
              return condition.call();
            });
  }

  /** The live threads of both tasks, each with the methods that it is in. */
  List<String> threads() {
    return Thread.getAllStackTraces().entrySet().stream()
        .filter(thread -> group.equals(thread.getKey().getThreadGroup()))
        .map(thread -> thread.getKey().getName() + " " + List.of(thread.getValue()))
        .toList();
  }

  void stop() {
    source.stop();
    sink.stop();
  }
}
