package io.tailrace.cli.mirror;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.RecordBatch;

/** Reads a partition from the broker's files, whether or not the broker runs. */
final class Segments {
  private Segments() {}

  /** In the order of their offsets. A folder that is missing has none. */
  static void forEachRecord(Path partition, Consumer<Record> action) throws IOException {
    for (Path segment : segments(partition)) {
      ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(segment));
      try {
        for (RecordBatch batch : MemoryRecords.readableRecords(bytes).batches()) {
          batch.ensureValid();
          batch.forEach(action);
        }
      } catch (CorruptRecordException tornByACrash) {
        // The broker, too, drops a write that it never confirmed.
      }
    }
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
