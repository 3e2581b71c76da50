package io.tailrace.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;

class TailraceTest {
  static Set<String> commands() {
    return Tailrace.commandLine().getSubcommands().keySet();
  }

  @ParameterizedTest
  @MethodSource("commands")
  void helpExplainsTheCommandAndEachArgument(String name) {
    StringWriter help = new StringWriter();
    CommandLine root = Tailrace.commandLine().setOut(new PrintWriter(help));
    assertThat(root.execute(name, "--help")).isZero();
    assertThat(help.toString())
        .startsWith("Usage: tailrace " + name)
        .doesNotContain(root.getCommandSpec().usageMessage().description());
    assertThat(root.getSubcommands().get(name).getCommandSpec().args())
        .allSatisfy(argument -> assertThat(argument.description()).isNotEmpty());
  }
}
