package io.tailrace.source.postgres.setup;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each warning once, however often a task reads the catalog or reconnects. */
public final class WarningLog {
  private static final Logger LOG = LoggerFactory.getLogger(WarningLog.class);

  private final Set<String> said = ConcurrentHashMap.newKeySet();

  public void warn(String message) {
    if (said.add(message)) {
      LOG.warn("{}", message);
    }
  }
}
