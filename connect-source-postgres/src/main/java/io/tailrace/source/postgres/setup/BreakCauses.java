package io.tailrace.source.postgres.setup;

import io.tailrace.core.source.api.Feed;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Why selected tables cannot be mirrored, as one look found it. A table's first cause counts. */
public final class BreakCauses {
  private final Map<String, String> ofTables = new HashMap<>();
  private final Map<String, String> ofCopies = new HashMap<>();

  public void add(String table, String cause) {
    ofTables.putIfAbsent(table, cause);
  }

  /** A cause that the stream does not mind, so that a finished table goes on. */
  void addForCopy(String table, String cause) {
    ofCopies.putIfAbsent(table, cause);
  }

  /** A right that the role is known to lack says more than the server's refusal. */
  public void addRefusal(String table, String cause) {
    add(table, ofCopies.getOrDefault(table, cause));
  }

  public Optional<String> of(String table, Feed feed) {
    return Optional.ofNullable(ofTables.get(table))
        .or(
            () ->
                Optional.ofNullable(ofCopies.get(table))
                    .filter(cause -> !feed.streamingTables().contains(table)));
  }
}
