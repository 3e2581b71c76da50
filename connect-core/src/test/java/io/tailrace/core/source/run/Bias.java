package io.tailrace.core.source.run;

import java.util.Map;

/** Makes conditions under which the case that a rule is for comes up often. */
final class Bias {
  private Bias() {}

  static Conditions towards(Rule rule, long seed) {
    Conditions conditions = new Conditions(seed);
    conditions.windows = false;
    conditions.partitions = 1;
    conditions.threads = 2;
    conditions.placesPerChunk = 3;
    conditions.keys = 8;
    conditions.tables = 1;
    conditions.statements = 1;
    conditions.eventsPerRead = 30;
    conditions.recordsPerSend = 12;
    conditions.keepsCopying = true;
    conditions.exactOneIn = 0;
    conditions.ddlOneIn = 0;
    conditions.durableAtOnceOneIn = 1;
    conditions.stalledOneIn = 0;
    conditions.restartOneIn = 0;
    conditions.serverCrashOneIn = 0;
    conditions.hazards.clear();
    Map<Action, Integer> weights = conditions.weights;
    weights.replaceAll((action, weight) -> action.usualWeight);
    switch (rule) {
      case CHUNKS_WAIT_FOR_VISIBILITY, REREADS_WAIT_FOR_VISIBILITY -> {
        conditions.visibleAtOnceOneIn = 0;
        conditions.threads = 4;
        weights.putAll(Map.of(Action.CATCH_UP, 0, Action.WRITE, 12, Action.RUN_A_JOB, 30));
      }
      case CHUNKS_HAVE_A_DURABLE_HEAD -> {
        conditions.visibleAtOnceOneIn = 1;
        conditions.durableAtOnceOneIn = 0;
        conditions.serverCrashOneIn = 20;
      }
      case REREAD, SETTLE, END_AFTER_THE_REREADS, REREAD_LATE_MOVES, REMOVE_DUPLICATES -> {
        conditions.statements = 4;
        conditions.eventsPerRead = 12;
        conditions.visibleAtOnceOneIn = 1;
        weights.put(Action.WRITE, 10);
      }
      case NO_BOUNDARY_BEFORE_A_REREAD -> {
        conditions.recordsPerSend = 1;
        conditions.restartOneIn = 40;
        conditions.placesPerChunk = 1;
        weights.putAll(Map.of(Action.SEND_LOG, 12, Action.STORE_OFFSET, 20));
      }
      case KEEP_THE_FIRST_MARK -> {
        // A table that has settled waits for the other of its family.
        conditions.tables = 2;
        conditions.keys = 40;
        conditions.statements = 4;
        conditions.placesPerChunk = 2;
        conditions.restartOneIn = 70;
        weights.putAll(Map.of(Action.STORE_OFFSET, 1, Action.WRITE, 8, Action.SEND_LOG, 12));
      }
      case HEAD_AFTER_THE_START -> {
        conditions.hazards.add(Hazard.ZOMBIE);
        conditions.zombiesRunJobs = false;
        conditions.stalledOneIn = 2;
        conditions.restartOneIn = 80;
        conditions.placesPerChunk = 2;
        weights.put(Action.STORE_OFFSET, 10);
      }
      case CHECK_CHUNK_NUMBERS -> {
        conditions.hazards.add(Hazard.ZOMBIE);
        conditions.zombiesRunJobs = true;
        conditions.restartOneIn = 30;
        conditions.placesPerChunk = 1;
        weights.putAll(Map.of(Action.WRITE, 0, Action.STORE_OFFSET, 10, Action.SEND_LOG, 12));
      }
      case NAME_AFTER_THE_ACKNOWLEDGEMENT, LOAD_ONLY_NAMED_CHUNKS -> {
        conditions.partitions = 4;
        conditions.restartOneIn = 60;
      }
    }
    return conditions;
  }
}
