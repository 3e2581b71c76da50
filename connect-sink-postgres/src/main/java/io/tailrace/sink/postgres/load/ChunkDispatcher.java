package io.tailrace.sink.postgres.load;

import static java.util.Objects.requireNonNull;

import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.metrics.SinkMetrics;
import io.tailrace.sink.postgres.session.SessionThread;
import io.tailrace.sink.postgres.session.TargetSession;
import io.tailrace.sink.postgres.state.ChunkClaims;
import io.tailrace.sink.postgres.state.NamedChunk;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.TopicPartition;

/**
 * The thread that looks in the target for the chunks of a task's partitions, and gives each to a
 * loader. It goes by the names alone, so it also finds those that a crash or a restore of the
 * target has brought back, whatever the consumer group has read.
 */
final class ChunkDispatcher {
  private static final Duration BUSY_INTERVAL = Duration.ofMillis(50);
  private static final Duration IDLE_INTERVAL = Duration.ofMillis(400);
  private static final Duration TOPICS_INTERVAL = Duration.ofSeconds(5);

  private final Map<TopicPartition, ChunkPartition> partitions;
  private final SinkConfig config;
  private final LoaderPool pool;
  private final SinkMetrics metrics;
  private final SessionThread thread;
  private final Semaphore news = new Semaphore(0);
  private final AtomicBoolean loaded = new AtomicBoolean();
  private volatile boolean connected;
  private List<TopicPartition> announced = List.of();
  private long topicsDueAt = System.nanoTime();

  /** Connect's thread changes {@code partitions} meanwhile. */
  ChunkDispatcher(
      Map<TopicPartition, ChunkPartition> partitions,
      SinkConfig config,
      LoaderPool pool,
      SinkMetrics metrics) {
    this.partitions = partitions;
    this.config = config;
    this.pool = pool;
    this.metrics = metrics;
    this.thread =
        new SessionThread(
            "chunks",
            "The rows of copies",
            config,
            metrics,
            this::dispatch,
            () -> connected = false);
  }

  void start() {
    thread.start();
  }

  boolean isConnected() {
    return connected;
  }

  void check() {
    thread.check();
  }

  void stop() {
    thread.stop();
  }

  private void dispatch(TargetSession target) throws SQLException, InterruptedException {
    try (LoaderSession session = new LoaderSession(target, config)) {
      announced = List.of();
      while (!thread.isStopping()) {
        List<ChunkPartition> all = List.copyOf(partitions.values());
        Map<ChunkPartition, NamedChunk> due = new LinkedHashMap<>();
        session.during(() -> look(new ChunkClaims(session.connection()), all, due));
        connected = true;
        if (loaded.getAndSet(false) || all.stream().noneMatch(ChunkPartition::isNamed)) {
          thread.progressed();
        }
        for (Map.Entry<ChunkPartition, NamedChunk> chunk : due.entrySet()) {
          start(chunk.getValue(), chunk.getKey(), session);
        }
        Duration wait =
            all.stream().anyMatch(ChunkPartition::isInUse) ? BUSY_INTERVAL : IDLE_INTERVAL;
        if (news.tryAcquire(wait.toMillis(), TimeUnit.MILLISECONDS)) {
          news.drainPermits();
        }
      }
    }
  }

  private void look(
      ChunkClaims claims, List<ChunkPartition> all, Map<ChunkPartition, NamedChunk> due)
      throws SQLException {
    if (!ids(all).equals(announced)) {
      announced = ids(all);
      claims.announce(announced);
    }
    identify(claims, all.stream().filter(partition -> !partition.carriesChunks).toList());
    // Chosen before the query, which so cannot find a chunk that a loader has just finished.
    Map<TopicPartition, ChunkPartition> free = new HashMap<>();
    all.stream().filter(it -> !it.taken).forEach(it -> free.put(it.id, it));
    for (ChunkClaims.Next next : claims.next(List.copyOf(free.keySet()))) {
      NamedChunk chunk = next.chunk();
      ChunkPartition partition =
          requireNonNull(
              free.remove(new TopicPartition(chunk.log(), chunk.location().partition())));
      partition.expect(chunk);
      if (!next.crowded() || claims.isAwaited(chunk)) {
        due.put(partition, chunk);
      }
    }
    free.values().forEach(ChunkPartition::expectNothing);
  }

  /** Asks the target what these partitions' topics are, where their records do not tell. */
  private void identify(ChunkClaims claims, List<ChunkPartition> unknown) throws SQLException {
    List<ChunkPartition> doubtful = unknown.stream().filter(it -> it.doubtful != null).toList();
    if (unknown.isEmpty() || (doubtful.isEmpty() && System.nanoTime() - topicsDueAt < 0)) {
      return;
    }
    topicsDueAt = System.nanoTime() + TOPICS_INTERVAL.toNanos();
    Map<String, Boolean> logs = claims.areLogs(ids(unknown));
    for (ChunkPartition partition : unknown) {
      Boolean isLog = logs.get(partition.id.topic());
      if (!doubtful.contains(partition)) {
        partition.foreign = Boolean.FALSE.equals(isLog);
      } else if (Boolean.TRUE.equals(isLog)) {
        partition.carriesChunks = true;
      } else {
        partition.foreign = true;
      }
    }
  }

  private void start(NamedChunk chunk, ChunkPartition partition, LoaderSession own)
      throws SQLException, InterruptedException {
    ChunkJob job = new ChunkJob(chunk, partition, pool.batchSize(), metrics);
    if (pool.isResting()) {
      // An error that comes again is this thread's to retry or report.
      own.run(job);
      thread.progressed();
      news.release();
      return;
    }
    partition.taken = true;
    boolean started =
        pool.tryStart(
            job,
            succeeded -> {
              if (succeeded) {
                loaded.set(true);
              }
              partition.taken = false;
              news.release();
            });
    if (!started) {
      partition.taken = false;
    }
  }

  private static List<TopicPartition> ids(List<ChunkPartition> partitions) {
    return partitions.stream().map(partition -> partition.id).toList();
  }
}
