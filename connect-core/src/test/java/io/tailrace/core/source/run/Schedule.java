package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.sink.LogFollower;
import io.tailrace.core.sink.Lookahead;
import io.tailrace.core.sink.SkipPlan;
import io.tailrace.core.sink.api.TableException;
import io.tailrace.core.sink.api.TableState;
import io.tailrace.core.source.api.SourceConfig;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;

/**
 * One seeded interleaving of a source, Connect, Kafka and a sink, with faults among their steps.
 */
final class Schedule {
  private static final ConfigDef DEFINITION =
      SourceConfig.definition("", SourceConfig.OnPositionLost.SNAPSHOT);

  /** Faults after which a sink may have to stop. All others must heal by themselves. */
  enum Hazard {
    ZOMBIE,
    SELECTION,
    RESTORE,
    EXPIRY,
    DRIFT,
    UNFIT
  }

  /** The hazards that have taken effect. Only these excuse a stop. */
  final Set<Hazard> fired = EnumSet.noneOf(Hazard.class);

  private final Set<Hazard> enabled = EnumSet.noneOf(Hazard.class);

  /** The tables of the resync requests that were replaced before an offset had stored them. */
  private final Set<String> withdrawn = new HashSet<>();

  private final Random random;
  private final SimulatedDatabase database;
  final SimulatedTarget target;
  private final List<Object> topic = new ArrayList<>();
  private final Set<String> deselected = new HashSet<>();
  private final List<SimulatedTask> zombies = new ArrayList<>();
  private @Nullable Map<String, ?> stored;
  private SimulatedTask task;
  private LogFollower follower;
  private SkipPlan skipPlan = new SkipPlan();

  /** Why the sink's task has failed, until it is restarted. */
  private @Nullable String failure;

  private Instant now = Instant.EPOCH;
  private int expired;
  private int consumed;
  private int resyncs;
  private String resyncTables = "";
  private boolean calm;

  Schedule(long seed) {
    // Random gives nearly equal first values for neighbouring seeds.
    random = new Random(new SplittableRandom(seed).nextLong());
    database = new SimulatedDatabase(random, random.nextInt(4) == 0);
    target = new SimulatedTarget(database, () -> fails(150));
    Stream.of(Hazard.values()).filter(hazard -> random.nextInt(5) == 0).forEach(enabled::add);
    target.delays.setSeed(new SplittableRandom(~seed).nextLong());
    restartTask();
    restartSink();
  }

  private boolean fails(int oneIn) {
    return !calm && random.nextInt(oneIn) == 0;
  }

  void run(int steps) throws SQLException {
    for (int i = 0; i < steps; i++) {
      now = now.plusMillis(random.nextInt(1500));
      SimulatedTask actor = zombies.isEmpty() || random.nextInt(4) > 0 ? task : zombies.get(0);
      switch (random.nextInt(16)) {
        case 0, 1 -> database.write();
        case 2, 3, 4, 5 -> actor.lifeCycle.step();
        case 6, 7, 8 -> actor.runAJob(random);
        case 9, 10 -> send(actor);
        case 11, 12 -> consume(1 + random.nextInt(12));
        case 13 -> storeOffset(actor);
        case 14 -> acknowledge(actor);
        default -> fault();
      }
    }
  }

  private void send(SimulatedTask actor) {
    int before = topic.size();
    actor.send(topic, 1 + random.nextInt(8), random.nextInt(6) == 0);
    fireIf(!actor.equals(task) && topic.size() > before, Hazard.ZOMBIE);
  }

  private boolean isUnreadable() {
    boolean unreadable = enabled.contains(Hazard.UNFIT) && fails(60);
    fireIf(unreadable, Hazard.UNFIT);
    return unreadable;
  }

  private void fireIf(boolean tookEffect, Hazard hazard) {
    if (tookEffect) {
      fired.add(hazard);
    }
  }

  private void fault() {
    switch (random.nextInt(14)) {
      case 0 -> restartTask();
      case 1 -> restartSink();
      case 2 -> task.loseARecord();
      case 3 -> {
        if (random.nextInt(3) == 0) {
          resync("s.t" + random.nextInt(3));
        }
      }
      case 4 -> zombies.clear();
      case 5, 6, 7, 8 -> hazard(Hazard.values()[random.nextInt(Hazard.values().length)]);
      default -> {
        if (task.doomed) {
          restartTask();
        }
      }
    }
  }

  private void hazard(Hazard hazard) {
    if (!enabled.contains(hazard)) {
      return;
    }
    switch (hazard) {
      case ZOMBIE -> {
        zombies.add(0, task);
        restartTask();
      }
      case SELECTION -> {
        String table = "t" + random.nextInt(4);
        if (!deselected.remove(table)) {
          deselected.add(table);
        }
        fired.add(hazard);
        restartTask();
      }
      case RESTORE -> {
        database.fork();
        fired.add(hazard);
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
        expired += random.nextInt(topic.size() - expired + 1);
        fireIf(expired > target.progress.nextOffset(), hazard);
        restartSink();
      }
    }
  }

  private void storeOffset(SimulatedTask from) {
    if (from.acknowledged != null && (calm || random.nextInt(3) == 0)) {
      stored = from.acknowledged;
    }
  }

  private void acknowledge(SimulatedTask by) throws SQLException {
    if (stored != null) {
      by.lifeCycle.durable(SourceOffset.fromMap(stored));
    }
  }

  void resync(String tables) {
    boolean stands = stored != null && Integer.toString(resyncs).equals(stored.get("note.resync"));
    if (!stands && !tables.equals(resyncTables)) {
      withdrawn.add(resyncTables);
    }
    resyncs++;
    resyncTables = tables;
    restartTask();
  }

  private void restartTask() {
    Map<String, String> settings =
        Map.of(
            "connection.url",
            "simulated",
            "topic.prefix",
            "log",
            "resync.id",
            Integer.toString(resyncs),
            "resync.tables",
            resyncTables);
    task =
        new SimulatedTask(
            new SimulatedSource(database, deselected, random, () -> fails(120), this::isUnreadable),
            new SourceConfig(DEFINITION, settings),
            stored,
            () -> now);
  }

  /** Mends what made tables unfit, and restarts the sink once the source has begun its run. */
  void mendAll() throws SQLException {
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
    try {
      follower.breakTables(Map.of());
      consumed = Math.max(expired, (int) follower.committed().nextOffset());
    } catch (SQLException e) {
      reconnectSink();
    }
  }

  private void consume(int most) throws SQLException {
    if (failure != null) {
      return;
    }
    try {
      for (int left = most; left > 0 && consumed < topic.size(); left--) {
        follower.accept(consumed, topic.get(consumed++), true);
      }
      follower.flush();
    } catch (TableException e) {
      fired.add(e.breaksTables() ? Hazard.UNFIT : Hazard.DRIFT);
      failure = findsWayPast(e) ? null : e.getMessage();
      reconnectSink();
    } catch (SQLException e) {
      reconnectSink();
    }
  }

  private boolean findsWayPast(TableException e) throws SQLException {
    Lookahead lookahead = new Lookahead("log", skipPlan, target.progress, target.states);
    int next = Math.max(expired, (int) target.progress.nextOffset());
    while (!skipPlan.planAround(e, follower.point())) {
      if (next == topic.size()) {
        return false;
      }
      lookahead.accept(next, topic.get(next++));
    }
    return true;
  }

  /** Ends the faults, and lets everything that is under way finish. */
  void settle() throws SQLException {
    calm = true;
    zombies.clear();
    if (task.doomed) {
      restartTask();
    }
    for (int round = 0; round < 400; round++) {
      now = now.plusSeconds(20);
      if (round == 100) {
        database.write();
      }
      task.lifeCycle.step();
      task.runAJob(random);
      task.send(topic, Integer.MAX_VALUE, false);
      consume(Integer.MAX_VALUE);
      storeOffset(task);
    }
    acknowledge(task);
  }

  Optional<String> stop() {
    return Optional.ofNullable(failure).or(follower::fault);
  }

  /**
   * Whether the stop is only for tables whose resync was withdrawn. The sink has frozen such a
   * table and applied later descriptions, while the next run knows nothing of the request and
   * streams it from before them.
   */
  boolean stoppedForWithdrawnResyncs() {
    return failure == null
        && follower.fault().orElseThrow().startsWith("Topic log has broken tables")
        && target.states.entrySet().stream()
            .filter(table -> table.getValue().phase() == TableState.Phase.BROKEN)
            .allMatch(table -> withdrawn.contains("s." + table.getKey()));
  }

  void assertEqual() {
    database
        .now()
        .forEach(
            (table, content) -> {
              if (!deselected.contains(table)) {
                assertThat(target.states.get(table))
                    .as(table)
                    .extracting(TableState::phase)
                    .isEqualTo(TableState.Phase.LIVE);
                assertThat(target.content(table)).as(table).isEqualTo(content);
              }
            });
    assertThat(database.released).as("history released").isEqualTo(database.head());
  }
}
