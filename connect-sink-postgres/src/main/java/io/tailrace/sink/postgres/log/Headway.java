package io.tailrace.sink.postgres.log;

import io.tailrace.core.sink.api.Progress;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Tells whether a log has got past whatever made its last session fail. Any commit shows that,
 * unless it only overtakes a slow step of an end: each session begins such a step again, and other
 * tables commit while it heads for the same limit. So this outlives the sessions.
 */
final class Headway {
  /** The tables of the ends whose present step has been begun, in any session. */
  private final Set<String> trying = new HashSet<>();

  private boolean stepped;

  void stepBegan(List<String> tables) {
    trying.addAll(tables);
  }

  /** What the step has done is committed. */
  void stepEnded(List<String> tables) {
    tables.forEach(trying::remove);
    stepped = true;
  }

  /** Whether the log has got on since the last call, between these two commits. */
  boolean isMade(Progress before, Progress after) {
    boolean made = stepped;
    stepped = false;
    if (!after.equals(before)) {
      Set<String> unended = new HashSet<>();
      after.deferred().forEach(unended::addAll);
      made |= trying.retainAll(unended) || trying.isEmpty();
    }
    return made;
  }
}
