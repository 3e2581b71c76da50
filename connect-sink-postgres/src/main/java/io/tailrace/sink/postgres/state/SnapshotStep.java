package io.tailrace.sink.postgres.state;

/** What is being done for a snapshot. It is for operators, and decides nothing. */
public enum SnapshotStep {
  LOADING("loading"),
  INDEXING_KEY("indexing the key"),
  REPLAYING("replaying changes"),
  BUILDING_INDEXES("building indexes"),
  WRITING_DIFFERENCE("writing the difference"),
  CATCHING_UP("catching up");

  final String label;

  SnapshotStep(String label) {
    this.label = label;
  }
}
