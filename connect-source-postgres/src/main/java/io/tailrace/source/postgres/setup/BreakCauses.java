package io.tailrace.source.postgres.setup;

import io.tailrace.core.source.api.Feed;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Why selected tables cannot be mirrored, as of one catalog snapshot. The first cause counts. */
public final class BreakCauses {
  private final Map<String, String> ofTables = new HashMap<>();
  private final Map<String, String> ofSnapshots = new HashMap<>();

  public void add(String table, String cause) {
    ofTables.putIfAbsent(table, cause);
  }

  /** A cause that the stream does not mind, so that a finished table goes on. */
  void addForSnapshot(String table, String cause) {
    ofSnapshots.putIfAbsent(table, cause);
  }

  /** A right that the role is known to lack says more than the server's refusal. */
  public void addRefusal(String table, String cause) {
    add(table, ofSnapshots.getOrDefault(table, cause));
  }

  public Optional<String> of(String table, Feed feed) {
    String cause = ofTables.get(table);
    boolean finished =
        feed.streamingTables().contains(table) && !feed.pendingTables().contains(table);
    return Optional.ofNullable(cause != null || finished ? cause : ofSnapshots.get(table));
  }
}
