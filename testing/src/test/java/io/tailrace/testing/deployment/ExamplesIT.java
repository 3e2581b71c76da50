package io.tailrace.testing.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tailrace.cli.rest.ConnectClient;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Connectors;
import io.tailrace.testing.harness.Databases;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The configs that docker-compose.yml registers, changed in nothing but the databases' URLs. */
class ExamplesIT {
  private static final Path EXAMPLES = Servers.PROJECT.resolve("examples");

  @AutoClose final TestDatabase source = Servers.sources().createDatabase();
  @AutoClose final TestDatabase target = Servers.targets().createDatabase();
  final ConnectClient connect = Servers.worker().client();

  @AfterEach
  void deleteConnectors() {
    Connectors.delete(connect, "postgres-source");
    Connectors.delete(connect, "postgres-sink");
  }

  @Test
  void createTheTopicAndMirrorTheShop()
      throws IOException, ExecutionException, InterruptedException {
    Admin admin = Servers.broker().admin();
    source.execute(Files.readString(EXAMPLES.resolve("shop.sql")));

    register("postgres-source", source);
    Pipeline.patiently().until(() -> admin.listTopics().names().get().contains("shop"));
    register("postgres-sink", target);
    source.execute("UPDATE orders SET total = 0 WHERE id % 10 = 0");

    Pipeline.patiently().untilAsserted(() -> Databases.assertEqual(source, target));
    ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, "shop");
    Config config = admin.describeConfigs(List.of(topic)).values().get(topic).get();
    assertThat(config.get("retention.ms").isDefault()).as("retention is the example's").isFalse();
  }

  private void register(String name, TestDatabase database) throws IOException {
    Map<String, String> config =
        new ObjectMapper()
            .readValue(EXAMPLES.resolve(name + ".json").toFile(), new TypeReference<>() {});
    config.put("connection.url", database.url());
    connect.put(name, config);
  }
}
