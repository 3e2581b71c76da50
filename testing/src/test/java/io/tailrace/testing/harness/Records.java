package io.tailrace.testing.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.cli.log.FrameJson;
import io.tailrace.core.log.Frame;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;

/** Writes and reads a topic of the shared broker without a connector. */
public final class Records {
  /** The settings with which a connector reads or writes them. */
  public static final Map<String, String> CONVERTER =
      Map.of(
          "value.converter", "org.apache.kafka.connect.json.JsonConverter",
          "value.converter.schemas.enable", "false");

  private Records() {}

  public static void sendFrames(String topic, List<Frame> frames) {
    try (JsonConverter converter = new JsonConverter()) {
      converter.configure(Map.of("schemas.enable", false), false);
      send(
          topic,
          frames.stream()
              .map(frame -> converter.fromConnectData("", Frame.SCHEMA, frame.toStruct()))
              .map(bytes -> new String(bytes, UTF_8))
              .toList());
    }
  }

  /** Sends a source's records with their keys, as a worker with its default converters would. */
  public static void sendEvents(String topic, List<SourceRecord> events) {
    Map<String, Object> config = Map.of("bootstrap.servers", Servers.bootstrap());
    try (JsonConverter converter = new JsonConverter();
        KafkaProducer<byte[], byte[]> producer =
            new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer())) {
      converter.configure(Map.of(), false);
      events.stream()
          .map(
              event ->
                  new ProducerRecord<>(
                      topic,
                      converter.fromConnectData(topic, event.keySchema(), event.key()),
                      converter.fromConnectData(topic, event.valueSchema(), event.value())))
          .map(producer::send)
          .toList()
          .forEach(sent -> assertThat(sent).succeedsWithin(Pipeline.PATIENCE));
    }
  }

  /** Each value is JSON without a schema. */
  public static void send(String topic, List<String> values) {
    Map<String, Object> config = Map.of("bootstrap.servers", Servers.bootstrap());
    try (KafkaProducer<String, String> producer =
        new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
      values.stream()
          .map(value -> producer.send(new ProducerRecord<>(topic, value)))
          .toList()
          .forEach(sent -> assertThat(sent).succeedsWithin(Pipeline.PATIENCE));
    }
  }

  /** The values of all records in the first partition. */
  public static List<String> read(String topic) {
    try (KafkaConsumer<String, String> consumer = consumer()) {
      return read(consumer, new TopicPartition(topic, 0));
    }
  }

  /** The unpacked bodies of the frames in all partitions. A record hides its text from a search. */
  public static String text(String topic) {
    StringBuilder text = new StringBuilder();
    try (KafkaConsumer<String, String> consumer = consumer()) {
      for (PartitionInfo each : consumer.partitionsFor(topic)) {
        read(consumer, new TopicPartition(topic, each.partition()))
            .forEach(value -> text.append(FrameJson.read(value).body()));
      }
    }
    assertThat(text).as("the text of topic " + topic).isNotEmpty();
    return text.toString();
  }

  private static List<String> read(KafkaConsumer<String, String> consumer, TopicPartition from) {
    consumer.assign(List.of(from));
    consumer.seek(from, 0);
    long end = consumer.endOffsets(List.of(from)).get(from);
    List<String> values = new ArrayList<>();
    while (consumer.position(from) < end) {
      consumer.poll(Duration.ofSeconds(1)).forEach(record -> values.add(record.value()));
    }
    return values;
  }

  private static KafkaConsumer<String, String> consumer() {
    return new KafkaConsumer<>(
        Map.of("bootstrap.servers", Servers.bootstrap()),
        new StringDeserializer(),
        new StringDeserializer());
  }
}
