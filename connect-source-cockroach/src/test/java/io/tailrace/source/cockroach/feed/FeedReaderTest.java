package io.tailrace.source.cockroach.feed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.postgres.Sessions;
import io.tailrace.postgres.SqlStates;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.source.cockroach.config.CockroachSettings.ReaderKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Both readers against a real PostgreSQL, over verified TLS and with a SCRAM login. */
@Timeout(120)
class FeedReaderTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  /** A notice makes the server send the rows before it. Row 4 never comes. */
  private static final String STEP =
      """
      CREATE FUNCTION step(i int) RETURNS text LANGUAGE plpgsql AS $$
      BEGIN
        RAISE NOTICE 'row %', i;
        PERFORM pg_sleep(CASE WHEN i = 4 THEN 600 ELSE 0 END);
        RETURN CASE WHEN i <> 2 THEN 'tö' END;
      END $$""";

  private static TestServer server;
  private static ConnectionUrl url;

  @BeforeAll
  static void startServer(@TempDir Path folder) throws Exception {
    writeCertificate(folder);
    Files.writeString(
        folder.resolve("hba"), "host all postgres all trust\nhostssl all all all scram-sha-256\n");
    server =
        TestServer.start(
            Map.of(
                "ssl", "on",
                "ssl_cert_file", folder.resolve("cert").toString(),
                "ssl_key_file", folder.resolve("key").toString(),
                "hba_file", folder.resolve("hba").toString()));
    server.database("postgres").execute("CREATE USER reader PASSWORD 'secret'", STEP);
    url =
        ConnectionUrl.parse(
            "postgresql://reader:secret@localhost:%d/postgres?sslmode=verify-full&sslrootcert=%s"
                .formatted(server.port(), folder.resolve("cert")));
  }

  @AfterAll
  static void stopServer() throws IOException {
    server.close();
  }

  @ParameterizedTest
  @EnumSource
  void givesRowsWhileTheStatementRunsAndStopsOnAbort(ReaderKind kind) throws Exception {
    Connection connection = Sessions.openUnpinned(url, kind.name(), Map.of());
    FeedReader reader = FeedReader.of(kind, connection);
    reader.start(
        "SELECT step(i), CASE WHEN i <> 2 THEN '[ä]'::bytea END, repeat('v', 50000 * i)::bytea"
            + " FROM generate_series(1, 4) i");

    FeedReader.RawRow first = reader.next();
    assertThat(first.topic()).isEqualTo("tö");
    assertThat(first.key()).asString(UTF_8).isEqualTo("[ä]");
    assertThat(first.value()).asString(UTF_8).isEqualTo("v".repeat(50_000));
    assertThat(reader.next()).extracting("topic", "key").containsOnlyNulls();
    assertThat(reader.next().value()).hasSize(150_000);

    FutureTask<FeedReader.RawRow> fourth = new FutureTask<>(reader::next);
    new Thread(fourth).start();
    TestDatabase admin = server.database("postgres");
    String session =
        "SELECT ssl::text FROM pg_stat_activity JOIN pg_stat_ssl USING (pid)"
            + " WHERE application_name = ? AND wait_event = 'PgSleep'";
    await()
        .atMost(PATIENCE)
        .until(() -> admin.query(session, kind.name()), List.of("true")::equals);
    Sessions.abort(connection);
    assertThat(fourth)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .havingCause()
        .matches(error -> SqlStates.isTransient((SQLException) error));
  }

  @ParameterizedTest
  @EnumSource
  void reportsErrorsAndTheEndAndCanStartAgain(ReaderKind kind) throws SQLException {
    Connection connection = Sessions.openUnpinned(url, "test", Map.of());
    FeedReader reader = FeedReader.of(kind, connection);
    assertThatThrownBy(
            () -> {
              reader.start("CREATE CHANGEFEED FOR TABLE t");
              reader.next();
            })
        .hasFieldOrPropertyWithValue("SQLState", "42601");

    reader.start("SELECT (1 / (2 - i))::text, ''::bytea, ''::bytea FROM generate_series(1, 2) i");
    assertThat(reader.next().topic()).isEqualTo("1");
    assertThatThrownBy(reader::next).hasFieldOrPropertyWithValue("SQLState", "22012");

    reader.start("SELECT 'only', ''::bytea, ''::bytea");
    assertThat(reader.next().topic()).isEqualTo("only");
    assertThatThrownBy(reader::next).hasMessageContaining("ended the changefeed");
    Sessions.abort(connection);
  }

  private static void writeCertificate(Path folder) throws Exception {
    Path store = folder.resolve("store");
    Process keytool =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                "-genkeypair",
                "-keyalg",
                "RSA",
                "-dname",
                "CN=localhost",
                "-storepass",
                "secret",
                "-keystore",
                store.toString())
            .start();
    assertThat(keytool.waitFor()).isZero();
    KeyStore keys = KeyStore.getInstance(store.toFile(), "secret".toCharArray());
    writePem(folder.resolve("cert"), "CERTIFICATE", keys.getCertificate("mykey").getEncoded());
    writePem(
        folder.resolve("key"),
        "PRIVATE KEY",
        keys.getKey("mykey", "secret".toCharArray()).getEncoded());
  }

  private static void writePem(Path file, String kind, byte[] content) throws IOException {
    String body = Base64.getMimeEncoder().encodeToString(content);
    Files.writeString(
        file, "-----BEGIN %s-----\n%s\n-----END %s-----\n".formatted(kind, body, kind));
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
  }
}
