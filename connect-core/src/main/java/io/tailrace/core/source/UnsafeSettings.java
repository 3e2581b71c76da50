package io.tailrace.core.source;

import io.tailrace.core.config.Findings;
import io.tailrace.core.selection.Selection;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Refuses the settings that are not ours, and with which data would be lost or published. */
final class UnsafeSettings {
  private static final String TOLERANCE = "errors.tolerance";

  /**
   * The keys with which other connectors keep data back, such as Debezium's masks and lists.
   * Connect passes unknown keys, so the data would flow.
   */
  private static final Pattern FILTER =
      Pattern.compile(
          "^(columns?|fields?|mask\\w*|exclude\\w*|snapshot\\.select)\\."
              + "|^(tables?|schemas?|rows?)\\.(includ|exclu|white|black|filter)"
              + "|^included?\\.(tables?|columns?|schemas)\\b");

  private UnsafeSettings() {}

  static void check(Map<String, String> settings, Set<String> known, Findings findings) {
    if ("all".equalsIgnoreCase(Objects.toString(settings.get(TOLERANCE), "").strip())) {
      findings.error(
          TOLERANCE,
          "errors.tolerance=all lets Connect drop a record that it cannot send, and its changes would be lost. Remove the setting.");
    }
    for (String key : new TreeSet<>(settings.keySet())) {
      String plain = key.strip().toLowerCase(Locale.ROOT).replaceAll("[_-]", ".");
      if (!known.contains(key)
          && !Objects.toString(settings.get(key), "").isBlank()
          && FILTER.matcher(plain).find()) {
        findings.error(
            key,
            ("Tailrace has no key %s, so it would keep nothing back. Remove it, and choose what is"
                    + " mirrored with %s, %s and %s.")
                .formatted(key, Selection.INCLUDE, Selection.EXCLUDE, Selection.EXCLUDE_COLUMNS));
      }
    }
  }
}
