package io.tailrace.cli.check;

import static java.util.stream.Collectors.joining;

import io.tailrace.cli.config.ConfigFile;
import io.tailrace.cli.config.ConnectorKind;
import io.tailrace.cli.config.SecretReferences;
import io.tailrace.cli.control.CommandException;
import io.tailrace.cli.control.Subcommand;
import io.tailrace.cli.control.TerminalText;
import io.tailrace.cli.mirror.WorkerOptions;
import io.tailrace.core.config.Findings.Finding;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.connect.sink.SinkTask;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Lists what the connectors' own checks find in some configurations. */
@Command(
    name = "check",
    description = {
      "Check connector configurations against their databases, and change nothing.",
      "Prints what Connect would refuse, with the remedy, and warnings besides.",
      "With --connect or --state a worker runs the checks, with its network and its secrets, and reports errors only."
    },
    footer = "%nExit status: 0 no errors, 1 errors, 2 a file could not be checked.",
    sortOptions = false)
public final class CheckCommand extends Subcommand {
  @Parameters(
      arity = "1..*",
      paramLabel = "CONFIG.json",
      description = "A source's or a sink's settings, with or without the name/config wrapper.")
  private List<Path> files;

  @Mixin private WorkerOptions worker;

  @Override
  public Integer call() {
    int status = 0;
    for (Path file : files) {
      try {
        List<Finding> findings = check(file);
        print(file, findings);
        status = Math.max(status, findings.stream().anyMatch(Finding::error) ? 1 : 0);
      } catch (CommandException e) {
        err().println("tailrace: " + e.getMessage());
        status = 2;
      }
    }
    return status;
  }

  private List<Finding> check(Path file) {
    Map<String, String> settings = ConfigFile.read(file);
    ConnectorKind kind = ConnectorKind.of(settings).orElse(null);
    if (kind == null) {
      String known =
          Stream.of(ConnectorKind.values()).map(ConnectorKind::className).collect(joining(", "));
      String message = settings.get(ConnectorKind.CLASS) + " is not one of " + known + ".";
      return List.of(new Finding(ConnectorKind.CLASS, message, true));
    }
    if (!worker.isGiven()) {
      return checkHere(kind, SecretReferences.resolve(settings));
    }
    settings.putIfAbsent("name", "tailrace-check");
    settings.put(ConnectorKind.CLASS, kind.className());
    return worker.client().validate(kind.className(), settings);
  }

  private static List<Finding> checkHere(ConnectorKind kind, Map<String, String> settings) {
    List<Finding> findings = new ArrayList<>(kind.check(settings).all());
    // Connect checks this itself, before it asks the connector.
    if (kind == ConnectorKind.SINK
        && settings.getOrDefault(SinkTask.TOPICS_CONFIG, "").isBlank()
            == settings.getOrDefault(SinkTask.TOPICS_REGEX_CONFIG, "").isBlank()) {
      String remedy = "Set either topics, to the source's topic.prefix, or topics.regex.";
      findings.add(new Finding(SinkTask.TOPICS_CONFIG, remedy, true));
    }
    return findings;
  }

  private void print(Path file, List<Finding> findings) {
    long errors = findings.stream().filter(Finding::error).count();
    long warnings = findings.size() - errors;
    String verdict = errors == 0 ? "OK" : TerminalText.count(errors, "error");
    say(
        file
            + ": "
            + verdict
            + (warnings == 0 ? "" : ", " + TerminalText.count(warnings, "warning")));
    for (Finding it :
        findings.stream().sorted(Comparator.comparing(each -> !each.error())).toList()) {
      String severity = it.error() ? "error" : "warning";
      say("  " + TerminalText.oneLine(severity + ": " + it.key() + ": " + it.message()));
    }
  }
}
