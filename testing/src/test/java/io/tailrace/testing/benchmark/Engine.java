package io.tailrace.testing.benchmark;

/** One way of replicating one database, set up but not yet reading its source. */
interface Engine extends AutoCloseable {
  /** Starts the first copy. */
  void start();

  /** Stops reading the source. */
  void halt();

  void resume();

  /** Throws if the engine has failed. */
  void requireHealthy();

  @Override
  void close();
}
