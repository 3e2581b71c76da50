package io.tailrace.core.runtime;

import java.util.Objects;

/** The version that the plugins report. */
public final class Release {
  /** From the jar's manifest; classes outside a jar have none. */
  public static final String VERSION =
      Objects.requireNonNullElse(Release.class.getPackage().getImplementationVersion(), "unknown");

  private Release() {}
}
