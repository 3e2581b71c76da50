package io.tailrace.core.source.run;

/** What schedules must reach, if their passing is to mean anything. */
enum Situation {
  STOP(4),
  EXACT_SNAPSHOT_WITH_CHANGES(8),
  CHANGE_DURING_A_DEFERRED_END(10),
  RESHAPE_IN_THE_QUEUE(2),
  END_OF_A_RESUMED_SNAPSHOT(8),
  RESUME_AFTER_THE_MARK(4),
  REREAD(40),
  REREAD_AFTER_THE_MARK(1),
  DUPLICATED_KEY(8),
  CHUNK_BESIDE_THE_LOG(30),
  SCAN_OF_A_REPLACED_FILE(4),
  READ_THAT_WAITS_FOR_VISIBILITY(25),
  LOST_COMMIT(5),
  HISTORY_RELEASED_DURING_A_SNAPSHOT(15);

  /** The least share of the schedules. */
  final int percent;

  Situation(int percent) {
    this.percent = percent;
  }
}
