package io.tailrace.source.postgres.catalog;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each warning once, however often a task looks at the catalog or reconnects. */
public final class Warnings {
  private static final Logger LOG = LoggerFactory.getLogger(Warnings.class);

  private final Set<String> said = ConcurrentHashMap.newKeySet();

  void warn(String message) {
    if (said.add(message)) {
      LOG.warn("{}", message);
    }
  }
}
