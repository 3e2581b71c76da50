package io.tailrace.core.source.run;

import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one schedule's parts share: its dice, what it is like, and what it has come to. */
final class Conditions {
  final Random random;

  /** Only net changes can be read, every table has a key, and the schema stands still. */
  boolean windows;

  int partitions;
  int threads;
  int placesPerChunk;

  /** With few, changes meet; with many, later changes hide no wrong row. At most 40. */
  int keys;

  /** The tables at the start. */
  int tables;

  /** The longest transaction that is not a rare large one. */
  int statements;

  /** The most that the stream passes on in one step. With few it falls behind. */
  int eventsPerRead;

  /** The most records that reach a partition in one step. */
  int recordsPerSend;

  /** A resync follows as soon as all snapshots have ended. */
  boolean keepsCopying;

  boolean zombiesRunJobs;

  // One in so many, and none if 0: of tables, of statements, of commits, of tasks and of steps.
  int exactOneIn;
  int ddlOneIn;
  int durableAtOnceOneIn;
  int visibleAtOnceOneIn;
  int stalledOneIn;
  int restartOneIn;
  int serverCrashOneIn;

  final Map<Action, Integer> weights = new EnumMap<>(Action.class);
  final Set<Hazard> hazards = EnumSet.noneOf(Hazard.class);
  @Nullable Rule omitted;

  /** No more faults occur. */
  boolean calm;

  /** The hazards that have taken effect. Only these excuse a stop. */
  final Set<Hazard> fired = EnumSet.noneOf(Hazard.class);

  final Set<Situation> reached = EnumSet.noneOf(Situation.class);

  Conditions(long seed) {
    // Random gives nearly equal first values for neighbouring seeds.
    random = new Random(new SplittableRandom(seed).nextLong());
    windows = oneIn(4);
    partitions = pick(1, 2, 4);
    threads = pick(1, 2, 4);
    placesPerChunk = pick(1, 3, 3);
    keys = pick(4, 8, 8, 20);
    tables = pick(1, 2, 3);
    statements = pick(1, 1, 4);
    eventsPerRead = pick(12, 30, 30);
    recordsPerSend = pick(3, 12, 12);
    keepsCopying = oneIn(2);
    zombiesRunJobs = !oneIn(3);
    exactOneIn = pick(0, 3, 2);
    ddlOneIn = pick(0, 40, 15, 8);
    durableAtOnceOneIn = pick(1, 1, 3);
    visibleAtOnceOneIn = pick(1, 2, 8);
    stalledOneIn = pick(0, 0, 3);
    restartOneIn = pick(0, 150, 60);
    serverCrashOneIn = pick(0, 300, 60);
    for (Action action : Action.values()) {
      weights.put(action, action.usualWeight * pick(1, 3, 3, 3, 3, 6, 6) / 3);
    }
    Stream.of(Hazard.values()).filter(hazard -> oneIn(5)).forEach(hazards::add);
  }

  Action nextAction() {
    int roll = random.nextInt(weights.values().stream().mapToInt(weight -> weight).sum());
    for (Action action : Action.values()) {
      roll -= weights.get(action);
      if (roll < 0) {
        return action;
      }
    }
    throw new AssertionError();
  }

  int pick(int... choices) {
    return choices[random.nextInt(choices.length)];
  }

  boolean oneIn(int cases) {
    return cases > 0 && random.nextInt(cases) == 0;
  }

  boolean fails(int cases) {
    return !calm && oneIn(cases);
  }

  boolean keeps(Rule rule) {
    return rule != omitted;
  }

  boolean fireIf(boolean tookEffect, Hazard hazard) {
    if (tookEffect) {
      fired.add(hazard);
    }
    return tookEffect;
  }

  void reachIf(boolean happened, Situation situation) {
    if (happened) {
      reached.add(situation);
    }
  }
}
