package io.tailrace.core.source.run;

/** What schedules must reach, if their passing is to mean anything. */
enum Situation {
  STOP(5),
  EXACT_SNAPSHOT_WITH_CHANGES(10),
  CHANGE_DURING_A_DEFERRED_END(10),
  RESHAPE_IN_THE_QUEUE(5),
  END_OF_A_RESUMED_SNAPSHOT(5),
  RESUME_AFTER_THE_MARK(1),
  REREAD(20),
  REREAD_AFTER_THE_MARK(1),
  DUPLICATED_KEY(10),
  CHUNK_BESIDE_THE_LOG(20),
  SCAN_OF_A_REPLACED_FILE(2),
  READ_THAT_WAITS_FOR_VISIBILITY(10),
  LOST_COMMIT(5),
  HISTORY_RELEASED_DURING_A_SNAPSHOT(10);

  /** The least share of the schedules. */
  final int percent;

  Situation(int percent) {
    this.percent = percent;
  }
}
