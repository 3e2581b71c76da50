package io.tailrace.core.source.run;

/** What a step of a schedule may do. */
enum Action {
  WRITE(6),
  STREAM(15),
  RUN_A_JOB(12),
  SEND_LOG(6),
  SEND_CHUNKS(4),
  CONSUME(6),
  STORE_OFFSET(3),
  RELEASE_HISTORY(3),
  CATCH_UP(3),
  FAULT(3);

  /** How often it is chosen, unless a schedule makes it slow or fast. */
  final int usualWeight;

  Action(int usualWeight) {
    this.usualWeight = usualWeight;
  }
}
