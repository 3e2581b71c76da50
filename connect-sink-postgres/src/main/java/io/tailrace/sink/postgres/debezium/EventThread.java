package io.tailrace.sink.postgres.debezium;

import io.tailrace.postgres.Queries;
import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.debezium.EventWriter.Receipt;
import io.tailrace.sink.postgres.metrics.LogMetrics;
import io.tailrace.sink.postgres.metrics.LogMetrics.Activity;
import io.tailrace.sink.postgres.metrics.RowCounts;
import io.tailrace.sink.postgres.metrics.SinkMetrics;
import io.tailrace.sink.postgres.session.ConnectionWatchdog;
import io.tailrace.sink.postgres.session.SessionThread;
import io.tailrace.sink.postgres.session.TargetSession;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;

/** Applies all of a task's change events on one thread and session, while Connect converts more. */
final class EventThread {
  private final SinkConfig config;
  private final EventQueue queue;
  private final Supplier<Set<TopicPartition>> assigned;
  private final LogMetrics metrics;
  private final SessionThread thread;

  EventThread(
      SinkConfig config,
      EventQueue queue,
      Supplier<Set<TopicPartition>> assigned,
      SinkMetrics taskMetrics) {
    this.config = config;
    this.queue = queue;
    this.assigned = assigned;
    // No topic can have this name.
    this.metrics = taskMetrics.add("change events");
    this.thread =
        new SessionThread(
            config.name() + "-events",
            "Change events",
            config,
            taskMetrics,
            this::apply,
            () -> metrics.setActivity(Activity.CONNECTING));
  }

  void start() {
    thread.start();
  }

  void check() {
    thread.check();
  }

  void stop() {
    thread.stop();
  }

  private void apply(TargetSession session) throws SQLException, InterruptedException {
    // The locks of a frozen task would hold up the one that has taken over its partitions.
    Queries.execute(session.connection(), "SET idle_in_transaction_session_timeout = '30s'");
    EventWriter writer = new EventWriter(session.connection(), config);
    try (ConnectionWatchdog watch = new ConnectionWatchdog(session, config.url(), config.name())) {
      session.connection().commit();
      while (!thread.isStopping()) {
        metrics.setActivity(queue.isEmpty() ? Activity.IDLE : Activity.APPLYING);
        List<EventDelivery> batch = queue.batch();
        metrics.setActivity(Activity.APPLYING);
        watch.during(() -> acknowledge(writer.apply(batch, assigned.get())));
      }
    }
  }

  private void acknowledge(Receipt receipt) {
    RowCounts counts = new RowCounts();
    receipt.operations().forEach(counts::add);
    metrics.applied(counts);
    metrics.setDeadLetters(metrics.deadLetters() + receipt.rejections().size());
    metrics.begin();
    queue.done(receipt);
    thread.progressed();
  }
}
