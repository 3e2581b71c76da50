package io.tailrace.core.source.run;

/** Faults after which a sink may have to stop. All others must heal by themselves. */
enum Hazard {
  ZOMBIE,
  SELECTION,
  RESTORE,
  EXPIRY,
  DRIFT,
  UNFIT
}
