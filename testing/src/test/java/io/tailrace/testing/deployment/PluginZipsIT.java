package io.tailrace.testing.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PluginZipsIT {
  private static final String VERSION = System.getProperty("tailrace.version");

  @ParameterizedTest
  @CsvSource({
    "source-postgres,  source, io.tailrace.source.postgres.PostgresSourceConnector",
    "source-mssql-ct,  source, io.tailrace.source.mssql.ChangeTrackingSourceConnector",
    "source-cockroach, source, io.tailrace.source.cockroach.CockroachSourceConnector",
    "sink-postgres,    sink,   io.tailrace.sink.postgres.PostgresSinkConnector"
  })
  void isLaidOutForConfluentHubAndFoundByAWorker(String module, String type, String connector)
      throws IOException, NoSuchAlgorithmException {
    String name = "tailrace-connect-" + module + "-" + VERSION;
    Path file = Servers.PROJECT.resolve("packaging/target/" + name + ".zip");

    try (ZipFile zip = new ZipFile(file.toFile())) {
      assertThat(zip.stream().map(ZipEntry::getName))
          .allMatch(entry -> entry.startsWith(name + "/"))
          .contains(name + "/doc/LICENSE")
          .noneMatch(entry -> entry.matches(".*/(kafka|connect-api|connect-json|slf4j).*"))
          .filteredOn(entry -> entry.matches(".*/lib/connect-(source|sink).*"))
          .containsExactly(name + "/lib/connect-" + module + "-" + VERSION + ".jar");
      JsonNode manifest =
          new ObjectMapper().readTree(zip.getInputStream(zip.getEntry(name + "/manifest.json")));
      assertThat(manifest.path("version").asText()).isEqualTo(VERSION);
      assertThat(manifest.path("component_types").path(0).asText()).isEqualTo(type);
    }
    byte[] digest = MessageDigest.getInstance("SHA-512").digest(Files.readAllBytes(file));
    assertThat(Path.of(file + ".sha512")).content().startsWith(HexFormat.of().formatHex(digest));

    assertThat(Servers.worker().client().send("GET", "/connector-plugins", null).valueStream())
        .filteredOn(plugin -> plugin.path("class").asText().equals(connector))
        .map(plugin -> plugin.path("version").asText())
        .containsExactly(VERSION);
  }
}
