package io.tailrace.cli.mirror;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.cli.control.TerminalText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MirrorFileTest {
  @TempDir Path folder;

  @Test
  void keepsSettingsButNeitherSecretsNorOnce() throws IOException {
    MirrorFile written = MirrorFile.read(folder);
    written.remember(Side.SOURCE, Map.of("tables.exclude", "public.removed"));
    written.remember(
        Side.SOURCE,
        Map.of(
            "columns.exclude", "public.größe.password, \"a=b\".c.d",
            "connection.url", "postgresql://me:hunter2@db/shop",
            "connection.password", "hunter2",
            "producer.override.sasl.jaas.config", "hunter2",
            "mode", "once"));
    written.save();

    assertThat(MirrorFile.read(folder).settings(Side.SOURCE))
        .isEqualTo(Map.of("columns.exclude", "public.größe.password, \"a=b\".c.d"));
    assertThat(folder.resolve("mirror.properties")).content(UTF_8).doesNotContain("hunter2");
  }

  @Test
  void theFirstFormatTakesTheLatestWholeConfigs() throws IOException {
    write("format=1\ntopic=t\n");
    store(0, "sink", Map.of("topics", "t", "schema.mapping", "public:shop"));
    store(0, "source", Map.of("tables.exclude", "public.earlier"));
    store(7, "source", Map.of("name", "source", "columns.exclude", "s.t.c", "mode", "once"));
    Files.write(segment(7), new byte[100], APPEND);

    MirrorFile file = MirrorFile.read(folder);

    assertThat(file.settings(Side.SOURCE)).isEqualTo(Map.of("columns.exclude", "s.t.c"));
    assertThat(file.settings(Side.SINK)).isEqualTo(Map.of("schema.mapping", "public:shop"));
  }

  @Test
  void settingsThatCannotBeRecoveredAreAskedFor() throws IOException {
    write("format=1\ntopic=t\n");
    Files.createDirectories(folder.resolve("kafka/t-0"));
    assertThatThrownBy(() -> MirrorFile.read(folder))
        .hasMessageContainingAll("lost the settings", "source.KEY=VALUE", "format to 2");

    write("format=2\ntopic=t\nsource.columns.exclude=s.t.c\n");

    assertThat(MirrorFile.read(folder).settings(Side.SOURCE))
        .isEqualTo(Map.of("columns.exclude", "s.t.c"));
  }

  @Test
  void takesOnlyTheLastResyncFromTheWorker() throws IOException {
    write("format=2\ntopic=t\nsource.resync.id=1\nsource.resync.tables=s.t\nsource.a=edited\n");
    store(0, "source", Map.of("a", "earlier", "resync.id", "2", "resync.tables", ""));

    assertThat(MirrorFile.read(folder).settings(Side.SOURCE))
        .isEqualTo(Map.of("a", "edited", "resync.id", "2"));
  }

  private void write(String text) throws IOException {
    Files.writeString(folder.resolve("mirror.properties"), text);
  }

  private void store(int segment, String connector, Map<String, String> config) throws IOException {
    SimpleRecord record =
        new SimpleRecord(
            ("connector-" + connector).getBytes(UTF_8),
            TerminalText.json(Map.of("properties", config)).getBytes(UTF_8));
    byte[] batch = Utils.toArray(MemoryRecords.withRecords(Compression.NONE, record).buffer());
    Files.write(segment(segment), batch, CREATE, APPEND);
  }

  private Path segment(int offset) throws IOException {
    return Files.createDirectories(folder.resolve("kafka/tailrace-configs-0"))
        .resolve("%020d.log".formatted(offset));
  }
}
