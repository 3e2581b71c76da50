package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.Encoder;
import io.tailrace.core.log.Entry;
import io.tailrace.core.log.LogEncoder;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import io.tailrace.core.sink.LogFollower;
import io.tailrace.core.sink.Lookahead;
import io.tailrace.core.sink.SkipPlan;
import io.tailrace.core.sink.api.SnapshotState.Stage;
import io.tailrace.core.sink.api.TableException;
import io.tailrace.core.sink.api.TableState;
import io.tailrace.core.source.run.SimulatedDatabase.Heap;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One seeded interleaving of a source, Connect, Kafka and a sink, with faults among their steps.
 */
final class Schedule {
  private static final int FRAME_LIMIT = 900;

  /** The tables of the resync requests that were replaced before an offset had stored them. */
  private final Set<String> withdrawn = new HashSet<>();

  private final Conditions conditions;
  private final Random random;
  private final SimulatedDatabase database;
  private final SimulatedTopic topic;
  private final SimulatedTarget target;
  private final Set<String> deselected = new HashSet<>();
  private final List<SimulatedTask> zombies = new ArrayList<>();
  private @Nullable Map<String, ?> stored;
  private SimulatedTask task;
  private LogFollower follower;
  private SkipPlan skipPlan = new SkipPlan();

  /** Why the sink's task has failed, until it is restarted. */
  private @Nullable String failure;

  private Instant now = Instant.EPOCH;
  private boolean reconnected;
  private int consumed;
  private Instant stalledUntil = Instant.MIN;
  private int resyncs;
  private String resyncTables = "";

  Schedule(Conditions conditions) {
    this.conditions = conditions;
    random = conditions.random;
    database = new SimulatedDatabase(conditions);
    topic = new SimulatedTopic(conditions.partitions);
    target = new SimulatedTarget(database, topic, conditions);
    restartTask();
    restartSink();
  }

  /** It must end equal, or stop for a hazard and be equal after a resync. */
  void play() throws SQLException {
    for (int i = 0; i < 500; i++) {
      step();
    }
    settle();
    Optional<String> stop = stop();
    if (stop.isPresent()) {
      conditions.reached.add(Situation.STOP);
      if (!stoppedForWithdrawnResyncs()) {
        assertThat(conditions.fired).as("the hazards behind: " + stop.get()).isNotEmpty();
      }
      mendAll();
      assertThat(stop()).isEmpty();
    }
    assertEqual();
  }

  private void step() throws SQLException {
    now = now.plusMillis(random.nextInt(1500));
    SimulatedTask actor = zombies.isEmpty() || random.nextInt(3) > 0 ? task : zombies.get(0);
    switch (conditions.nextAction()) {
      case WRITE -> database.write();
      case STREAM -> actor.lifeCycle.step();
      case RUN_A_JOB -> (conditions.zombiesRunJobs ? actor : task).runAJob(random);
      case SEND_LOG -> send(actor, 0);
      case SEND_CHUNKS -> IntStream.range(1, conditions.partitions).forEach(it -> send(actor, it));
      case CONSUME -> consume(1 + random.nextInt(12));
      case STORE_OFFSET -> storeOffset(actor);
      case RELEASE_HISTORY -> acknowledge(actor);
      case CATCH_UP -> catchUp();
      case FAULT -> fault();
    }
    if (conditions.oneIn(conditions.serverCrashOneIn)) {
      database.crash();
    } else if (conditions.oneIn(conditions.restartOneIn)) {
      crashTask();
    } else if (conditions.keepsCopying && isResyncStored() && stored.get("copying") == null) {
      resync("s.t0,s.t1");
    }
  }

  private void send(SimulatedTask actor, int partition) {
    if (partition > 0 ? !conditions.oneIn(4) : !actor.equals(task) || now.isAfter(stalledUntil)) {
      boolean landed =
          actor.producer.land(
              partition, 1 + random.nextInt(conditions.recordsPerSend), conditions.oneIn(6));
      conditions.fireIf(landed && !actor.equals(task), Hazard.ZOMBIE);
    }
    if (!conditions.oneIn(4)) {
      actor.producer.acknowledge(partition);
    }
  }

  /** The work that other processes do late. */
  private void catchUp() {
    target.loadAChunk();
    if (conditions.oneIn(3)) {
      database.complete();
    }
  }

  private void fault() {
    switch (random.nextInt(14)) {
      case 0 -> restartTask();
      case 1 -> restartSink();
      case 2 -> task.producer.loseARecord(random.nextInt(conditions.partitions));
      case 3 -> {
        if (conditions.oneIn(2)) {
          resync("s.t" + random.nextInt(conditions.tables));
        }
      }
      case 4 -> zombies.clear();
      case 5, 6, 7, 8 -> hazard(Hazard.values()[random.nextInt(Hazard.values().length)]);
      default -> {
        if (task.producer.doomed) {
          restartTask();
        }
      }
    }
  }

  private void crashTask() {
    if (conditions.hazards.contains(Hazard.ZOMBIE)) {
      zombies.add(0, task);
    }
    restartTask();
  }

  private void hazard(Hazard hazard) {
    if (!conditions.hazards.contains(hazard)) {
      return;
    }
    switch (hazard) {
      case ZOMBIE -> crashTask();
      case SELECTION -> {
        String table = "t" + random.nextInt(4);
        if (!deselected.remove(table)) {
          deselected.add(table);
        }
        conditions.fired.add(hazard);
        restartTask();
      }
      case RESTORE -> {
        database.fork();
        conditions.fired.add(hazard);
      }
      case DRIFT -> {
        String table = "t" + random.nextInt(4);
        // A table that is yet to be created has no rows that could drift.
        if (database.now().containsKey(table)) {
          target.drifted.add(table);
        }
      }
      case UNFIT -> {
        String table = "t" + random.nextInt(4);
        if (!target.unfit.remove(table)) {
          target.unfit.add(table);
        }
      }
      case EXPIRY -> {
        int partition = random.nextBoolean() ? 0 : random.nextInt(conditions.partitions);
        int retained = topic.partitions.get(partition).size() - topic.starts[partition];
        topic.starts[partition] += random.nextInt(retained + 1);
        conditions.fireIf(topic.starts[0] > target.progress.nextOffset(), hazard);
        restartSink();
      }
    }
  }

  private void storeOffset(SimulatedTask from) {
    if (from.producer.acknowledged != null && !conditions.fails(3)) {
      stored = from.producer.acknowledged;
    }
  }

  private void acknowledge(SimulatedTask by) throws SQLException {
    if (stored == null) {
      return;
    }
    SourceOffset offset = SourceOffset.fromMap(stored);
    by.lifeCycle.durable(offset);
    offset
        .snapshots()
        .forEach(
            (table, snapshot) ->
                conditions.reachIf(
                    snapshot.cursor() != null
                        && target
                            .snapshotPosition(table)
                            .filter(Position.counter(database.released)::isAfter)
                            .isPresent(),
                    Situation.HISTORY_RELEASED_DURING_A_SNAPSHOT));
  }

  private void resync(String tables) {
    if (!isResyncStored() && !tables.equals(resyncTables)) {
      withdrawn.addAll(List.of(resyncTables.split(",", -1)));
    }
    resyncs++;
    resyncTables = tables;
    restartTask();
  }

  private void restartTask() {
    Map<String, String> settings =
        Map.of(
            "copy.threads",
            Integer.toString(conditions.threads),
            "resync.id",
            Integer.toString(resyncs),
            "resync.tables",
            resyncTables);
    stalledUntil = now.plusSeconds(conditions.oneIn(conditions.stalledOneIn) ? 100 : 0);
    Map<String, ?> from = stored;
    boolean plain = deselected.isEmpty() && isResyncStored();
    task =
        new SimulatedTask(
            new SimulatedSource(database, deselected, conditions),
            SimulatedTask.config(settings),
            from,
            () -> now,
            new SimulatedProducer(topic, conditions),
            out -> encoder(out, plain ? from : null));
  }

  private boolean isResyncStored() {
    return stored != null && Integer.toString(resyncs).equals(stored.get("note.resync"));
  }

  /**
   * @param from the offset whose snapshots should go on
   */
  private Encoder encoder(Encoder.Output out, @Nullable Map<String, ?> from) {
    Encoder log = new LogEncoder("log", conditions.partitions, FRAME_LIMIT, out);
    return conditions.omitted == null
        ? new AuditingEncoder(log, conditions, start -> assertResumes(start, from))
        : new SabotagedEncoder(log, conditions.omitted);
  }

  /** A crash alone makes no snapshot start over, and another lineage makes all. */
  private void assertResumes(Entry.Start start, @Nullable Map<String, ?> from) {
    conditions.reachIf(
        start.resumed().keySet().stream()
            .map(target.states::get)
            .anyMatch(it -> it != null && it.snapshot() != null && !it.isIn(Stage.READING)),
        Situation.RESUME_AFTER_THE_MARK);
    if (from == null) {
      return;
    }
    SourceOffset offset = SourceOffset.fromMap(from);
    if (!start.lineage().equals(offset.lineage())) {
      assertThat(start.resumed().values())
          .noneMatch(
              chunk ->
                  offset.snapshots().values().stream()
                      .anyMatch(stored -> stored.chunk().snapshot().equals(chunk.snapshot())));
    } else if (start.epoch().equals(offset.epoch()) && start.resume().equals(offset.position())) {
      for (String table : offset.snapshots().keySet()) {
        Heap then = database.at(offset.lineage(), offset.position().major()).after().get(table);
        Heap since = database.now().get(table);
        if (since != null && since.table().equals(then.table())) {
          assertThat(start.resumed()).containsKey(table);
        }
      }
    }
  }

  /** Mends what made tables unfit, and restarts the sink once the source has begun its run. */
  private void mendAll() throws SQLException {
    target.unfit.clear();
    resync("");
    settle();
    restartSink();
    settle();
  }

  private void restartSink() {
    skipPlan = new SkipPlan();
    failure = null;
    reconnectSink();
  }

  private void reconnectSink() {
    target.rollback();
    follower = new LogFollower("log", target, target.progress, target.states, skipPlan);
    reconnected = true;
  }

  private void consume(int most) throws SQLException {
    if (failure != null) {
      return;
    }
    try {
      if (reconnected) {
        reconnected = false;
        follower.breakTables(Map.of());
        consumed = Math.max(topic.starts[0], (int) follower.committed().nextOffset());
      }
      for (int left = most; left > 0 && consumed < topic.log().size(); left--) {
        follower.accept(consumed, topic.log().get(consumed++), true);
      }
      follower.flush();
    } catch (TableException e) {
      conditions.fired.add(e.breaksTables() ? Hazard.UNFIT : Hazard.DRIFT);
      failure = findsWayPast(e) ? null : e.getMessage();
      reconnectSink();
    } catch (SQLException e) {
      reconnectSink();
    }
  }

  private boolean findsWayPast(TableException e) throws SQLException {
    Lookahead lookahead = new Lookahead("log", skipPlan, target.progress, target.states);
    int next = Math.max(topic.starts[0], (int) target.progress.nextOffset());
    while (!skipPlan.planAround(e, follower.point())) {
      if (next == topic.log().size()) {
        return false;
      }
      lookahead.accept(next, topic.log().get(next++));
    }
    return true;
  }

  /** Ends the faults, and lets everything that is under way finish. */
  private void settle() throws SQLException {
    conditions.calm = true;
    zombies.clear();
    if (task.producer.doomed) {
      restartTask();
    }
    runUntilIdle();
    database.write();
    runUntilIdle();
    acknowledge(task);
  }

  private void runUntilIdle() throws SQLException {
    database.complete();
    int idle = 0;
    for (int round = 0; round < 1000 && idle < 15; round++) {
      int before = topic.log().size();
      now = now.plusSeconds(20);
      task.lifeCycle.step();
      boolean worked = task.runAJob(random);
      task.producer.deliverAll();
      target.loadAChunk();
      consume(Integer.MAX_VALUE);
      storeOffset(task);
      boolean ending = failure == null && follower.isEndingSnapshots();
      idle = worked || ending || topic.log().size() > before ? 0 : idle + 1;
    }
  }

  private Optional<String> stop() {
    return Optional.ofNullable(failure).or(follower::fault);
  }

  /**
   * Whether the stop is only for tables whose resync was withdrawn. The sink has frozen such a
   * table and applied later descriptions, while the next run knows nothing of the request and
   * streams it from before them.
   */
  private boolean stoppedForWithdrawnResyncs() {
    return failure == null
        && follower.fault().orElseThrow().startsWith("Topic log has broken tables")
        && target.states.entrySet().stream()
            .filter(table -> table.getValue().phase() == TableState.Phase.BROKEN)
            .allMatch(table -> withdrawn.contains("s." + table.getKey()));
  }

  private void assertEqual() {
    database
        .now()
        .forEach(
            (table, heap) -> {
              if (!deselected.contains(table)) {
                assertThat(target.states.get(table))
                    .as(table)
                    .extracting(TableState::phase)
                    .isEqualTo(TableState.Phase.LIVE);
                assertThat(target.content(table)).as(table).isEqualTo(heap.content());
              }
            });
    assertThat(database.released).as("history released").isEqualTo(database.head());
  }
}
