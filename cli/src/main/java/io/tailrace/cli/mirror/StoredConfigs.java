package io.tailrace.cli.mirror;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.cli.rest.ConnectClient;
import io.tailrace.core.model.Json;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.RecordBatch;

/**
 * The connector configs that a mirror's last worker stored. They are read from the broker's files,
 * because the settings are needed first: the databases are probed before any server starts.
 */
final class StoredConfigs {

  private StoredConfigs() {}

  /** The connector's latest config, from the folder of the config topic's one partition. */
  static Optional<Map<String, String>> read(Path partition, Side side) throws IOException {
    ByteBuffer key = UTF_8.encode("connector-" + side);
    ByteBuffer latest = null;
    for (Path segment : segments(partition)) {
      ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(segment));
      try {
        for (RecordBatch batch : MemoryRecords.readableRecords(bytes).batches()) {
          batch.ensureValid();
          for (Record record : batch) {
            latest = key.equals(record.key()) ? record.value() : latest;
          }
        }
      } catch (CorruptRecordException tornByACrash) {
        // The broker, too, drops a write that it never confirmed.
      }
    }
    return Optional.ofNullable(latest)
        .map(value -> Json.read(UTF_8.decode(value).toString(), JsonNode.class))
        .map(config -> ConnectClient.texts(config.path("properties")));
  }

  private static List<Path> segments(Path partition) throws IOException {
    if (!Files.isDirectory(partition)) {
      return List.of();
    }
    try (Stream<Path> files = Files.list(partition)) {
      return files.filter(file -> file.toString().endsWith(".log")).sorted().toList();
    }
  }
}
