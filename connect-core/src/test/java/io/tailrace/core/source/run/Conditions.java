package io.tailrace.core.source.run;

import java.util.EnumSet;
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

  /** The tables at the start. */
  int tables;

  /** One table in so many has no key; none if 0. */
  int keylessOneIn;

  /** One statement in so many is DDL; none if 0. */
  int ddlOneIn;

  /** One step in so many restarts the task, beside the other faults; none if 0. */
  int restartOneIn;

  /** The longest transaction that is not a rare large one. */
  int statements;

  /** The most that the stream passes on in one step. With few it falls behind. */
  int eventsPerRead;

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
    tables = pick(1, 3, 3);
    keylessOneIn = pick(0, 3, 2);
    ddlOneIn = pick(0, 60, 25, 15);
    restartOneIn = pick(0, 150, 60);
    statements = pick(1, 4, 4);
    eventsPerRead = pick(12, 30, 30);
    Stream.of(Hazard.values()).filter(hazard -> oneIn(5)).forEach(hazards::add);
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
