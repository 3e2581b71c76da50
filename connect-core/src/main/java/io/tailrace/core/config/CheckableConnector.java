package io.tailrace.core.config;

import java.util.Map;

/** A connector that can check a configuration against its database, without changing anything. */
public interface CheckableConnector {
  /** All that {@code validate} reports, and the warnings that Connect has no place for. */
  Findings check(Map<String, String> settings);
}
