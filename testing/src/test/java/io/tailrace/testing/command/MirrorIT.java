package io.tailrace.testing.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.CommandRun;
import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Databases;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MirrorIT {
  private static final String PASSWORD = "not-for-disk";

  @AutoClose final TestDatabase source = Servers.sources().createDatabase();
  @AutoClose final TestDatabase target = Servers.targets().createDatabase();
  @TempDir Path folder;

  @Test
  void mirrorsStopsAndResumesWithoutShowingThePassword() throws IOException {
    source.execute(
        "CREATE TABLE visit (n int)", "INSERT INTO visit SELECT generate_series(1, 500)");
    String sourceUrl = source.uri().replace("@", ":" + PASSWORD + "@");
    String[] arguments = {
      "mirror", sourceUrl, target.uri(), "--sink", "connection.password=" + PASSWORD
    };

    String farewell;
    try (CommandRun first = CommandRun.start(folder, arguments)) {
      awaitEqual(first);
      source.execute("INSERT INTO visit VALUES (1)");
      awaitEqual(first);
      assertThat(refusal(arguments)).contains("Another mirror is using .tailrace");
      List<ProcessHandle> processes = first.processes();
      assertThat(processes)
          .map(process -> process.info().commandLine().orElseThrow())
          .hasSize(3)
          .noneMatch(line -> line.contains(PASSWORD));

      first.pressCtrlC();

      farewell = first.awaitExit(130);
      assertThat(farewell).contains("resumes").doesNotContain(PASSWORD, "tailrace:");
      assertThat(processes).noneMatch(ProcessHandle::isAlive);
    }
    assertNoFileHoldsThePassword();
    assertThat(refusal("mirror", sourceUrl, target.uri() + "_other"))
        .contains("belongs to a mirror whose target is");

    String versions = "SELECT DISTINCT xmin::text FROM visit WHERE n = 500";
    List<String> copiedOnce = target.query(versions);
    source.execute("DELETE FROM visit WHERE n < 100", "INSERT INTO visit VALUES (1), (1)");
    try (CommandRun second = CommandRun.start(folder, arguments)) {
      awaitEqual(second);
      assertThat(target.query(versions)).as("not copied again").isEqualTo(copiedOnce);
      List<ProcessHandle> processes = second.processes();

      processes.get(0).destroyForcibly();

      // An orphan that has ended stays a zombie, without a command, until something reaps it.
      Pipeline.patiently()
          .alias("the broker and the worker end with the command")
          .until(() -> processes.stream().allMatch(p -> p.info().command().isEmpty()));
    }
    assertItsLastLineRemovesTheMirror(farewell, sourceUrl);
  }

  @Test
  void copiesBesideTheLogAndSaysHowFarItIs() {
    source.execute(
        "CREATE TABLE big (id int PRIMARY KEY, body text); ALTER TABLE big ALTER body SET STORAGE PLAIN",
        "INSERT INTO big SELECT id, repeat('x', 8000) FROM generate_series(1, 5000) id");
    String throttle = "--source=copy.max.bytes.per.second=";
    try (CommandRun slow =
        CommandRun.start(folder, "mirror", source.uri(), target.uri(), throttle + 1_000_000)) {
      slow.awaitAsserted(
          () ->
              assertThat(slow.output())
                  .containsPattern(
                      "public.big: copying, [1-9][\\d,]* rows so far \\(\\d\\d?%\\), .* left")
                  .contains("0 tables live, 1 copying"));
    }
    try (CommandRun fast =
        CommandRun.start(folder, "mirror", source.uri(), target.uri(), throttle)) {
      awaitEqual(fast);
    }
    assertThat(
            target.queryOne(
                "SELECT nextval(pg_get_serial_sequence('tailrace.snapshot_chunks', 'id')) > 1"))
        .as("chunks were named beside the log")
        .isEqualTo("t");
  }

  private void assertItsLastLineRemovesTheMirror(String farewell, String sourceUrl) {
    String slots = "SELECT active FROM pg_replication_slots WHERE database = current_database()";
    Pipeline.patiently().untilAsserted(() -> assertThat(source.query(slots)).containsExactly("f"));
    String line = farewell.substring(farewell.indexOf("remove SOURCE_URL")).lines().toList().get(0);
    String[] arguments = (line.replace("SOURCE_URL", sourceUrl) + " --yes").split(" ", -1);
    try (CommandRun remove = CommandRun.start(folder, arguments)) {
      assertThat(remove.awaitExit(0)).endsWith("Removed.\n");
    }
    assertThat(source.query(slots)).isEmpty();
    assertThat(
            source.query(
                "SELECT pubname FROM pg_publication UNION SELECT evtname FROM pg_event_trigger"))
        .isEmpty();
  }

  /** The sample's databases are gone, so finding its position shows as losing it. */
  @Test
  void readsAStateFolderOfFormat1WithItsSettings() throws IOException {
    source.execute(
        "CREATE TABLE größe (id int PRIMARY KEY)",
        "CREATE TABLE orders (id int PRIMARY KEY)",
        "CREATE TABLE customers (id int PRIMARY KEY)",
        "CREATE TABLE never_selected (id int PRIMARY KEY)",
        "INSERT INTO orders VALUES (-1)");
    Path state = folder.resolve(".tailrace");
    unzip(Path.of("src/test/resources/command/state-folder-1.zip"), state);
    Path addresses = state.resolve("mirror.properties");
    Files.writeString(
        addresses,
        Files.readString(addresses)
            .replaceFirst("source=.*", "source=127.0.0.1:" + source.port() + "/" + source.name())
            .replaceFirst("target=.*", "target=127.0.0.1:" + target.port() + "/" + target.name()));

    try (CommandRun run = CommandRun.start(folder, "mirror", source.uri(), target.uri())) {
      assertThat(run.awaitExit(2))
          .contains("--topic-prefix mirror_f1f2a6f4", "The source has stopped", "on.position.lost")
          .contains("--source 'tables.include=public.größe, public.orders,public.customers'")
          .doesNotContain("Exception");
    }

    try (CommandRun run =
        CommandRun.start(folder, "mirror", source.uri(), target.uri(), "--source=resync.id=1")) {
      String tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'";
      run.awaitAsserted(
          () -> {
            assertThat(target.query(tables)).contains("orders");
            assertThat(target.query("SELECT id FROM orders")).containsExactly("-1");
          });
      assertThat(target.query(tables)).doesNotContain("never_selected");

      target.execute("DELETE FROM orders");
      source.execute("UPDATE orders SET id = -2");
      assertThat(run.awaitExit(2)).contains("The sink has stopped", "public.orders");
    }
    try (CommandRun run =
        CommandRun.start(folder, "mirror", source.uri(), target.uri(), "--source=resync.id=2")) {
      run.awaitAsserted(
          () -> assertThat(target.query("SELECT id FROM orders")).containsExactly("-2"));
    }
  }

  @Test
  void namesAMistakeInALineOrTwo() {
    assertThat(refusal("mirror", source.uri())).contains("TARGET_URL", "mirror --help");
    assertThat(refusal("mirror", "mysql://root:" + PASSWORD + "@127.0.0.1/a", target.uri()))
        .contains("SOURCE_URL");
    assertThat(refusal("mirror", source.uri() + "_typo", target.uri())).contains("does not exist");
    assertThat(
            refusal(
                "mirror",
                source.uri(),
                source.url().replace("127.0.0.1", "localhost") + "?user=postgres"))
        .contains("both");
    assertThat(refusal("mirror", "--once", source.uri(), target.uri())).contains("SQL Server");
    assertThat(refusal("mirror", "env:NO_SUCH_URL", target.uri()))
        .contains("NO_SUCH_URL is not set");
    assertThat(refusal("mirror", source.uri(), target.uri(), "postgres://a:" + PASSWORD + "@b/c"))
        .contains("Unmatched argument");
    assertThat(folder).isEmptyDirectory();
  }

  private String refusal(String... arguments) {
    try (CommandRun run = CommandRun.start(folder, arguments)) {
      String output = run.awaitExit(2);
      assertThat(output.lines()).hasSizeBetween(1, 2);
      assertThat(output).doesNotContain(PASSWORD);
      return output;
    }
  }

  private static void unzip(Path archive, Path into) throws IOException {
    try (ZipFile zip = new ZipFile(archive.toFile())) {
      for (ZipEntry entry : zip.stream().toList()) {
        Path file = into.resolve(entry.getName());
        Files.createDirectories(file.getParent());
        Files.copy(zip.getInputStream(entry), file);
      }
    }
  }

  private void awaitEqual(CommandRun mirror) {
    mirror.awaitOutput("Mirroring");
    mirror.awaitAsserted(() -> Databases.assertEqual(source, target));
  }

  private void assertNoFileHoldsThePassword() throws IOException {
    assertThat(Commands.expect(0, "log", "--state", folder.resolve(".tailrace").toString()))
        .contains("\"visit\"")
        .doesNotContain(PASSWORD);
    try (Stream<Path> files = Files.walk(folder)) {
      assertThat(files.filter(Files::isRegularFile))
          .anyMatch(file -> file.toString().contains("tailrace-configs"))
          .allSatisfy(
              file ->
                  assertThat(Files.readString(file, ISO_8859_1).contains(PASSWORD))
                      .as("%s holds the password", file)
                      .isFalse());
    }
  }
}
