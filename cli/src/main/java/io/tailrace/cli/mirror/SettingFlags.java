package io.tailrace.cli.mirror;

import io.tailrace.cli.control.CommandException;
import io.tailrace.cli.control.TerminalText;
import io.tailrace.core.source.api.SourceConfig;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Settings as {@code --source} and {@code --sink} take them. */
final class SettingFlags {
  private SettingFlags() {}

  /** The settings in force: each {@code KEY=VALUE} replaces a key, and {@code KEY=} removes it. */
  static Map<String, String> apply(Side side, List<String> flags, Map<String, String> remembered) {
    Map<String, String> given = parse(side, flags);
    Map<String, String> settings = new HashMap<>(remembered);
    if (given.containsKey(SourceConfig.RESYNC_ID)) {
      // A new request is not confined to the tables of the last one.
      settings.remove(SourceConfig.RESYNC_TABLES);
    }
    settings.putAll(given);
    settings.values().removeIf(String::isEmpty);
    return settings;
  }

  private static Map<String, String> parse(Side side, List<String> flags) {
    Map<String, String> given = new HashMap<>();
    for (String flag : flags) {
      String[] parts = flag.split("=", 2);
      String key = parts[0].strip();
      if (parts.length < 2 || key.isEmpty()) {
        throw new CommandException("--" + side + " takes KEY=VALUE, or KEY= to remove a setting.");
      }
      // If the last one won, two exclusions would publish what the first one names.
      if (given.put(key, parts[1]) != null) {
        throw new CommandException(
            "--%s has %s twice. Give it once, with commas between the items of a list."
                .formatted(side, TerminalText.oneLine(key)));
      }
    }
    return given;
  }

  /** Each setting as its option, quoted for a shell. */
  static List<String> format(Side side, Map<String, String> settings) {
    return new TreeMap<>(settings)
        .entrySet().stream()
            .map(setting -> TerminalText.oneLine(setting.getKey() + "=" + setting.getValue()))
            .map(text -> "--" + side + " " + TerminalText.forShell(text))
            .toList();
  }
}
