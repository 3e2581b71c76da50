package io.tailrace.core.source.run;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.selection.RuleMatches;
import io.tailrace.core.source.api.SourceConfig;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The {@link RuleMatches} that this worker has seen. Their home is the offset, which Connect does
 * not show to validation, and which a reset removes.
 */
public final class RuleMatchCache {
  private static final Map<List<String>, RuleMatches> LATEST = new ConcurrentHashMap<>();

  /** For a task whose objects are renamed or dropped between its validation and its start. */
  private static final Map<List<String>, String> VALIDATED = new ConcurrentHashMap<>();

  private RuleMatchCache() {}

  /** Gives a starting task what its rules have matched before. */
  static void resume(SourceConfig config, @Nullable SourceOffset stored) {
    RuleMatches matches = config.selection().matches();
    Optional.ofNullable(VALIDATED.remove(key(config))).ifPresent(matches::restore);
    String noted = stored == null ? null : stored.notes().get(SourceOffset.MATCHES);
    if (stored == null) {
      recall(config);
    } else if (noted == null) {
      matches.assumeMatched();
    } else {
      matches.restore(noted);
    }
    LATEST.put(key(config), matches);
  }

  /** Gives a configuration what its connector's rules have matched on this worker. */
  public static void recall(SourceConfig config) {
    RuleMatches latest = LATEST.get(key(config));
    if (latest != null) {
      config.selection().matches().restore(latest.text());
    }
  }

  /** Keeps what a validation has found. */
  public static void validated(SourceConfig config) {
    VALIDATED.put(key(config), config.selection().matches().text());
  }

  private static List<String> key(SourceConfig config) {
    return List.of(config.name(), config.topicPrefix());
  }
}
