package io.tailrace.testing.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.cli.config.ConnectorKind;
import io.tailrace.cli.control.TerminalText;
import io.tailrace.cli.local.LocalLogin;
import io.tailrace.cli.rest.ConnectClient;
import io.tailrace.cli.rest.ConnectorStatus;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.CommandRun;
import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Connectors;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.io.Reader;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What one running mirror keeps from the machine's other users, and from its own log. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class MirrorPrivacyIT {
  private static final String PRIVATE = "not-for-others";

  /** DescribeCluster, which brokers and controllers both serve. */
  private static final byte[] KAFKA_REQUEST =
      HexFormat.of().parseHex("0000000d" + "003c" + "0000" + "00000001" + "ffff00" + "0000");

  @AutoClose final TestDatabase source = Servers.sources().createDatabase();
  @AutoClose final TestDatabase target = Servers.targets().createDatabase();
  private Path folder;
  private Path state;
  @AutoClose private CommandRun mirror;
  private URI connect;

  @BeforeAll
  void start(@TempDir Path temporary) throws IOException {
    folder = temporary;
    state = Files.createDirectory(folder.resolve(".tailrace"));
    Files.setPosixFilePermissions(state, PosixFilePermissions.fromString("rwxr-xr-x"));
    source.execute(
        "CREATE TABLE account (id int PRIMARY KEY, pin text)",
        "CREATE TABLE diary (id int PRIMARY KEY, entry text)",
        "INSERT INTO account VALUES (1, '" + PRIVATE + "')");
    mirror =
        CommandRun.start(
            folder,
            "mirror",
            source.uri(),
            target.uri(),
            "--source=columns.exclude=public.account.pin",
            "--sink=schema.mapping=public:shop",
            "--sink=fault.timeout.ms=90000");
    awaitAccounts(mirror, "(1)");
    connect = URI.create(mirror.output().replaceFirst("(?s).*Connect is at (\\S+)\\..*", "$1"));
  }

  @Test
  void theStateFolderIsMadePrivate() throws IOException {
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(state)))
        .isEqualTo("rwx------");
  }

  @ParameterizedTest
  @CsvSource({
    "GET, /",
    "GET, /health",
    "GET, /connectors/source/config",
    "GET, /admin/loggers",
    "PUT, /connector-plugins/PostgresSink/config/validate",
    "POST, /connectors/source/tasks",
    "PUT, /connectors/source/fence",
    "OPTIONS, /connectors",
    "GET, /no/such/path"
  })
  void everyPathOfTheWorkerWantsTheSecret(String method, String path)
      throws IOException, InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(connect.resolve(path))
            .header("Content-Type", "application/json")
            .method(method, BodyPublishers.noBody())
            .build();

    assertThat(HttpClient.newHttpClient().send(request, BodyHandlers.discarding()).statusCode())
        .isEqualTo(401);
  }

  @Test
  void theWorkerRefusesAnotherSecret() throws IOException {
    assertThat(Commands.expect(2, "status", "--connect", "tailrace:x@" + connect.getAuthority()))
        .contains("wants a login", "--state");
    assertThat(
            Commands.expect(
                0, "status", "--connect", "tailrace:" + secret() + "@" + connect.getAuthority()))
        .contains("source: running");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void everyOtherPortWantsTheSecret() throws IOException {
    Set<Integer> ports = ListeningPorts.of(mirror.processes());
    assertThat(ports.remove(connect.getPort())).isTrue();
    assertThat(ports).as("of the broker and the controller").hasSize(2);
    for (int port : ports) {
      try (Socket socket = new Socket(connect.getHost(), port)) {
        socket.getOutputStream().write(KAFKA_REQUEST);
        assertThat(socket.getInputStream().read()).as("the answer on %d", port).isEqualTo(-1);
      }
      try (Admin guesser =
          Admin.create(
              Map.of(
                  "bootstrap.servers",
                  connect.getHost() + ":" + port,
                  "security.protocol",
                  "SASL_PLAINTEXT",
                  "sasl.mechanism",
                  "PLAIN",
                  "sasl.jaas.config",
                  "org.apache.kafka.common.security.plain.PlainLoginModule required"
                      + " username=tailrace password=x;"))) {
        assertThatThrownBy(() -> Servers.join(guesser.listTopics().names()))
            .hasCauseInstanceOf(SaslAuthenticationException.class);
      }
    }
  }

  @Test
  void theCommandsFindTheSecret() {
    assertThat(
            Commands.expect(
                0,
                "status",
                "--connect",
                "localhost:" + connect.getPort(),
                "--target",
                target.uri()))
        .contains("source: running");
    assertThat(Commands.expect(0, "status", "--state", state.toString()))
        .contains("sink: running", "2 of 2 tables live");
    target.execute("DROP TABLE shop.diary");
    mirror.awaitOutput("The table public.diary of topic");
    assertThat(Commands.expect(1, "status", "--state", state.toString()))
        .contains("public.diary is broken");
    try (CommandRun resync = CommandRun.start(folder, "resync", "source", "public.diary")) {
      assertThat(resync.awaitExit(0)).contains("The copy has begun");
    }
    mirror.awaitAsserted(
        () ->
            assertThat(target.queryOne("SELECT to_regclass('shop.diary')"))
                .isEqualTo("shop.diary"));
  }

  @Test
  void theSecretIsOnNoCommandLineAndInNoLog() throws IOException {
    String secret = secret();

    assertThat(secret).hasSizeGreaterThanOrEqualTo(32);
    assertThat(mirror.processes())
        .map(process -> process.info().commandLine().orElseThrow())
        .noneMatch(line -> line.contains(secret));
    assertThat(mirror.output()).doesNotContain(secret);
    assertThat(filesHolding(secret)).isNotEmpty().allMatch(name -> name.endsWith(".properties"));
  }

  /** The source's refusal of an unknown role quotes its name, and so what a provider has read. */
  @Test
  void theWorkersProviderHasNoOtherVariable() throws IOException {
    Path config = folder.resolve("config.json");
    Files.writeString(
        config, TerminalText.json(otherSource("connection.user", "${env:JAVA_HOME}")));

    assertThat(Commands.expect(1, "check", "--connect", connect.toString(), config.toString()))
        .contains("role \"${env:JAVA_HOME}\"");
  }

  /** Connect ignores such providers while it validates a config, but not when it runs one. */
  @ParameterizedTest
  @CsvSource({"EnvVar, ${own:JAVA_HOME}", "File, ${own:FOLDER/note:key}"})
  void aConfigCannotBringAProviderOfItsOwn(String provider, String placeholder) throws IOException {
    Files.writeString(folder.resolve("note"), "key=" + PRIVATE);
    Map<String, String> config =
        otherSource("resync.id", placeholder.replace("FOLDER", folder.toString()));
    config.put("config.providers", "own");
    config.put(
        "config.providers.own.class",
        "org.apache.kafka.common.config.provider." + provider + "ConfigProvider");
    ConnectClient worker = new LocalLogin(secret()).connectClient(connect.getPort());

    worker.put(provider, config);
    try {
      Pipeline.patiently()
          .untilAsserted(
              () ->
                  assertThat(worker.status(provider).flatMap(ConnectorStatus::trace).orElse(""))
                      .contains(provider + "ConfigProvider is not allowed"));
    } finally {
      Connectors.delete(worker, provider);
    }
  }

  private Map<String, String> otherSource(String key, String value) {
    return new HashMap<>(
        Map.of(
            "connector.class",
            ConnectorKind.POSTGRES.className(),
            "topic.prefix",
            Servers.uniqueName("other"),
            "connection.url",
            source.uri(),
            key,
            value));
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void afterACrashNoTaskRunsWithoutTheOldSettingsOrTheNew() throws IOException {
    List<ProcessHandle> processes = mirror.processes();
    processes.get(0).destroyForcibly();
    Pipeline.patiently()
        .until(() -> processes.stream().allMatch(p -> p.info().command().isEmpty()));
    source.execute(
        "INSERT INTO diary VALUES (1, '" + PRIVATE + "')",
        "INSERT INTO account VALUES (2, '" + PRIVATE + "')");

    try (CommandRun resumed =
        CommandRun.start(
            folder,
            "mirror",
            source.uri(),
            target.uri(),
            "--source=tables.exclude=public.diary",
            "--sink=fault.timeout.ms=")) {
      awaitAccounts(resumed, "(1)", "(2)");

      assertThat(resumed.output())
          .contains(
              "--source columns.exclude=public.account.pin",
              "--source tables.exclude=public.diary",
              "--sink schema.mapping=public:shop")
          .doesNotContain("fault.timeout.ms");
    }
    assertThat(filesHolding(PRIVATE)).isEmpty();
    assertThat(Commands.expect(0, "log", "--state", state.toString()))
        .contains("\"account\"")
        .doesNotContain(PRIVATE);
    assertThat(Commands.expect(2, "status", "--state", state.toString()))
        .contains("No mirror is running");
  }

  private void awaitAccounts(CommandRun run, String... rows) {
    run.awaitOutput("Mirroring");
    run.awaitAsserted(
        () -> {
          assertThat(target.query("SELECT schemaname FROM pg_tables WHERE tablename = 'account'"))
              .containsExactly("shop");
          assertThat(target.query("SELECT a::text FROM shop.account a ORDER BY id"))
              .containsExactly(rows);
        });
  }

  private String secret() throws IOException {
    Properties login = new Properties();
    try (Reader reader = Files.newBufferedReader(state.resolve("login.properties"))) {
      login.load(reader);
    }
    return login.getProperty("secret", "");
  }

  /** Without Kafka's indexes, which are large and hold only numbers. */
  private List<String> filesHolding(String text) throws IOException {
    Stream.Builder<String> names = Stream.builder();
    try (Stream<Path> files = Files.walk(state)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        if (!file.toString().contains("index")
            && Files.readString(file, ISO_8859_1).contains(text)) {
          names.add(state.relativize(file).toString());
        }
      }
    }
    return names.build().toList();
  }
}
