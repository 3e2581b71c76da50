package io.tailrace.core.source.run;

/** What a resumable snapshot relies on. A simulation can leave one out, in its stand-ins. */
enum Rule {
  /** A chunk is read only once the transactions that the stream has passed are visible. */
  CHUNKS_WAIT_FOR_VISIBILITY,
  /** A reread likewise. */
  REREADS_WAIT_FOR_VISIBILITY,
  /** A chunk enters the log only once all that it has seen is durable, as its head shows. */
  CHUNKS_HAVE_A_DURABLE_HEAD,
  /** The row of an update with unsent values is read again. */
  REREAD,
  /** Also after the mark, if its key changes and it was reread ahead of the stream. */
  REREAD_LATE_MOVES,
  /** No restart begins between such an update and its reread. */
  NO_BOUNDARY_BEFORE_A_REREAD,
  /** The mark waits until the stream has passed all that the chunks can hold. */
  SETTLE,
  /** The end waits until it has passed all that the rereads can hold. */
  END_AFTER_THE_REREADS,
  /** No chunk counts after the first mark of any run. */
  KEEP_THE_FIRST_MARK,
  /** A run that resumes takes its head only once Kafka has its start. */
  HEAD_AFTER_THE_START,
  /** A run resumes only a snapshot of which the target has all earlier chunks. */
  CHECK_CHUNK_NUMBERS,
  /** The log names a chunk only once Kafka has its rows. */
  NAME_AFTER_THE_ACKNOWLEDGEMENT,
  /** The target loads no chunk that the log has not named. */
  LOAD_ONLY_NAMED_CHUNKS,
  /** The target keeps one row of each key. */
  REMOVE_DUPLICATES
}
