package io.tailrace.cli.repair;

import java.util.List;

/** How a resync has ended for one connector: the command's exit status, and what to say. */
record ResyncOutcome(int status, List<String> lines) {
  static final int TAKEN_UP = 0;
  static final int FOUND = 1;
  static final int NOT_TAKEN_UP = 2;

  static ResyncOutcome notTakenUp(String reason) {
    return new ResyncOutcome(NOT_TAKEN_UP, List.of(reason));
  }
}
