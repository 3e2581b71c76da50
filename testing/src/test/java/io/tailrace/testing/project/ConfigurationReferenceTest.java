package io.tailrace.testing.project;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class ConfigurationReferenceTest {
  private static final Path PAGE = Path.of("..", "docs", "configuration.md");
  private static final String COMMAND =
      "mvn -Dquick test -Dtest=ConfigurationReferenceTest -Dregenerate";

  @Test
  void isUpToDate() throws IOException {
    String expected = ConfigurationReference.render(COMMAND);
    if (Boolean.getBoolean("regenerate")) {
      Files.writeString(PAGE, expected);
    }

    assertThat(PAGE).as("stale; run: %s", COMMAND).hasContent(expected);
  }
}
