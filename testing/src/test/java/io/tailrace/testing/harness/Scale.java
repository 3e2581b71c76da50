package io.tailrace.testing.harness;

/** How large the fault and size tests are: small, unless {@code -Pfull-size} is given. */
public final class Scale {
  public static final boolean FULL = Boolean.getBoolean("full.size");

  private Scale() {}

  public static int of(int small, int full) {
    return FULL ? full : small;
  }
}
