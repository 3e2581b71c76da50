package io.tailrace.testing.project;

import static java.util.stream.Collectors.joining;

import io.tailrace.sink.postgres.PostgresSinkConnector;
import io.tailrace.source.cockroach.CockroachSourceConnector;
import io.tailrace.source.mssql.ChangeTrackingSourceConnector;
import io.tailrace.source.postgres.PostgresSourceConnector;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.ConfigKey;
import org.apache.kafka.connect.connector.Connector;

/** Writes the page of all keys from the connectors' definitions. */
final class ConfigurationReference {
  private static final String INTRODUCTION =
      """
      <!-- Generated from the connectors' definitions: %s -->
      # Configuration

      Every key of every connector, the more important first. A choice may be in any letter case.
      Connect's own keys apply too: the sink needs `topics`, and a source can create its topic through
      [`topic.creation.*`](deployment.md#the-topic). [`examples/`](../examples) has whole configs.
      """;
  private static final String HEADER = "| Key | Default | Values | Meaning |\n|---|---|---|---|\n";
  private static final Pattern RANGE = Pattern.compile("\\[(-?\\d+),\\.\\.\\.(?:,(\\d+))?]");

  private record Section(String title, Connector connector) {
    List<String> rows() {
      return connector.config().configKeys().values().stream()
          .sorted(Comparator.comparing(key -> key.importance))
          .map(ConfigurationReference::row)
          .toList();
    }

    String render(List<String> shownElsewhere, String remark) {
      return "\n## %s\n\n`connector.class` is `%s`.%s\n\n%s"
          .formatted(
              title,
              connector.getClass().getName(),
              remark,
              table(rows().stream().filter(row -> !shownElsewhere.contains(row)).toList()));
    }
  }

  private ConfigurationReference() {}

  static String render(String command) {
    List<Section> sources =
        List.of(
            new Section("PostgreSQL source", new PostgresSourceConnector()),
            new Section("SQL Server source", new ChangeTrackingSourceConnector()),
            new Section("CockroachDB source", new CockroachSourceConnector()));
    List<String> shared = new ArrayList<>(sources.get(0).rows());
    sources.forEach(source -> shared.retainAll(source.rows()));

    return INTRODUCTION.formatted(command)
        + "\n## All sources\n\n"
        + table(shared)
        + sources.stream()
            .map(
                source -> source.render(shared, "\nThe keys of [all sources](#all-sources) apply."))
            .collect(joining())
        + new Section("PostgreSQL sink", new PostgresSinkConnector()).render(List.of(), "");
  }

  private static String table(List<String> rows) {
    return HEADER + String.join("", rows);
  }

  private static String row(ConfigKey key) {
    return "| `%s` | %s | %s | %s |\n"
        .formatted(key.name, defaultOf(key), cell(values(key)), cell(key.documentation));
  }

  private static String defaultOf(ConfigKey key) {
    if (!key.hasDefault()) {
      return "required";
    }
    String value = ConfigDef.convertToString(key.defaultValue, key.type);
    return value == null || value.isEmpty() ? "" : "`" + value + "`";
  }

  /** A validator tells what it accepts only through its text. */
  private static String values(ConfigKey key) {
    if (key.type == ConfigDef.Type.BOOLEAN) {
      return "`false`, `true`";
    }
    if (key.validator == null) {
      return key.type == ConfigDef.Type.PASSWORD ? "a secret" : "text";
    }
    String accepted = key.validator.toString();
    if (key.validator instanceof ConfigDef.CaseInsensitiveValidString) {
      return Pattern.compile("[A-Z][A-Z\\d_-]*")
          .matcher(accepted)
          .results()
          .map(choice -> "`" + choice.group().toLowerCase(Locale.ROOT) + "`")
          .sorted()
          .collect(joining(", "));
    }
    Matcher range = RANGE.matcher(accepted);
    if (range.matches()) {
      return range.group(1) + (range.group(2) == null ? " or more" : " to " + range.group(2));
    }
    return accepted;
  }

  private static String cell(String text) {
    return text.replace("|", "\\|").replace('\n', ' ');
  }
}
