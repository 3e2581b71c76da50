package io.tailrace.cli.verify;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** What a comparison came to. Of several, the last in this order counts. */
enum Verdict {
  EQUAL(0),
  UNKNOWN(2),
  DIFFERENT(1);

  final int exitStatus;

  Verdict(int exitStatus) {
    this.exitStatus = exitStatus;
  }

  @JsonValue
  String word() {
    return name().toLowerCase(Locale.ROOT);
  }
}
