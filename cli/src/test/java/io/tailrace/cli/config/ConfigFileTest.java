package io.tailrace.cli.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.cli.control.CommandException;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigFileTest {
  private static final String SETTINGS =
      """
      "connector.class": "Sink", "tasks.max": 2, "on": true, "unset": null,
      "connection.password": "é"
      """;

  @TempDir private Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE"})
  void readsAFileAsEditorsSaveIt(String encoding) throws IOException {
    for (String json :
        List.of(
            "{\"name\": \"n\", " + SETTINGS + "}",
            "{\"name\": \"n\", \"config\": {" + SETTINGS + "}}\n\n")) {
      assertThat(read("\uFEFF" + json.replace("\n", "\r\n"), Charset.forName(encoding)))
          .isEqualTo(
              Map.of(
                  "name",
                  "n",
                  "connector.class",
                  "Sink",
                  "tasks.max",
                  "2",
                  "on",
                  "true",
                  "connection.password",
                  "é"));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {"connector.class": "S", "connection.password": hunter2} | not valid JSON at line 1
          {"connector.class": "S", "a": "hunter2", "a": "2"}       | a repeated key
          {"connector.class": "S"} {"a": "hunter2"}                | not valid JSON
          {"connector.class": "S", "topics": ["hunter2"]}          | only a string for topics
          {"name": "n", "config": "hunter2"}                       | it has no connector.class
          ``                                                       | it has no connector.class
          """)
  void refusesWithoutQuotingTheFile(String text, String message) {
    assertThatThrownBy(() -> read(text, UTF_8))
        .isInstanceOf(CommandException.class)
        .hasMessageContaining(message)
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void takesAListAsOneString() throws IOException {
    assertThat(read("{\"connector.class\": \"S\", \"topics\": \"a, b\"}", UTF_8))
        .containsEntry("topics", "a, b");
  }

  private Map<String, String> read(String text, Charset encoding) throws IOException {
    return ConfigFile.read(Files.writeString(folder.resolve("config.json"), text, encoding));
  }
}
