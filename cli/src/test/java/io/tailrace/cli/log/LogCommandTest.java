package io.tailrace.cli.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.cli.Tailrace;
import io.tailrace.core.log.Frame;
import io.tailrace.core.model.Json;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogCommandTest {
  @Test
  void printsEachFormOfRecordAsDataAndGoesOnPastOthers(@TempDir Path folder) throws IOException {
    Path file =
        Files.write(
            folder.resolve("records"),
            List.of(
                record(false, 0, Frame.End.MORE, "I\t0\té\033[2J\r\u202e\nrun r frame 9 whole\nI"),
                "\033[2J",
                record(true, 1, Frame.End.ABORT, ""),
                Json.write(Map.of("offset", 3, "payload", record(true, 2, Frame.End.WHOLE, "C\n"))),
                "null"));
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();

    int status =
        Tailrace.commandLine()
            .setOut(new PrintWriter(out))
            .setErr(new PrintWriter(err))
            .execute("log", file.toString());

    assertThat(out.toString().lines())
        .containsExactly(
            "run r frame 0 more",
            "  I\t0\té\\u001B[2J\\u000D\\u202E",
            "  run r frame 9 whole",
            "  I",
            "run r frame 1 abort",
            "run r frame 2 whole",
            "  C");
    assertThat(err.toString())
        .contains("Record 2 cannot be read", "Record 5 cannot be read")
        .doesNotContain("\033")
        .hasLineCount(2);
    assertThat(status).isEqualTo(1);
  }

  private static String record(boolean schemas, long sequence, Frame.End end, String body) {
    try (JsonConverter converter = new JsonConverter()) {
      converter.configure(Map.of("schemas.enable", schemas), false);
      Frame frame = new Frame("r", sequence, end, body);
      return new String(converter.fromConnectData("t", Frame.SCHEMA, frame.toStruct()), UTF_8);
    }
  }
}
