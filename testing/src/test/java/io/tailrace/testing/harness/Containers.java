package io.tailrace.testing.harness;

import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.jspecify.annotations.Nullable;
import org.testcontainers.kafka.KafkaContainer;

/** What {@code -Pcontainers} runs in Docker. Testcontainers removes it when the JVM ends. */
public final class Containers {
  /** Whether databases and Kafka come from images, in place of stand-ins and the local broker. */
  public static final boolean ENABLED = Boolean.getBoolean("containers");

  private static @Nullable KafkaContainer kafka;
  private static @Nullable Admin admin;

  private Containers() {}

  /** The value for {@code bootstrap.servers}. */
  static synchronized String kafka() {
    if (kafka == null) {
      kafka = new KafkaContainer(System.getProperty("kafka.image"));
      kafka.start();
    }
    return kafka.getBootstrapServers();
  }

  static synchronized Admin admin() {
    if (admin == null) {
      admin = Admin.create(Map.of(AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG, kafka()));
    }
    return admin;
  }
}
