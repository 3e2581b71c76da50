package io.tailrace.core.spool;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.connect.errors.ConnectException;

/**
 * One budget of memory and disk for all that a source task buffers. Its files are unlinked as they
 * are opened, so even a killed worker leaves none behind. Safe for use by several threads.
 */
public final class Spool implements AutoCloseable {
  private static final long MEMORY = 24 << 20;

  private final Path directory;
  private final long diskLimit;
  private final AtomicLong inMemory = new AtomicLong();
  private final AtomicLong onDisk = new AtomicLong();
  private final Set<FileChannel> files = ConcurrentHashMap.newKeySet();

  public Spool(Path directory, long diskLimit) {
    this.directory = directory;
    this.diskLimit = diskLimit;
  }

  public SpoolBuffer newBuffer() {
    return new SpoolBuffer(this);
  }

  public long bytesOnDisk() {
    return onDisk.get();
  }

  /** Counts memory, and returns whether the budget still holds. */
  boolean useMemory(long bytes) {
    return inMemory.addAndGet(bytes) <= MEMORY;
  }

  void useDisk(long bytes) {
    if (onDisk.addAndGet(bytes) > diskLimit && bytes > 0) {
      throw new ConnectException(
          "The spool in %s has reached its limit of %s bytes: more changes wait than it may hold. Raise spool.max.bytes and restart the task; nothing is lost."
              .formatted(directory, diskLimit));
    }
  }

  FileChannel open() throws IOException {
    FileChannel file =
        FileChannel.open(
            Files.createTempFile(directory, "tailrace-", ".spool"),
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE);
    files.add(file);
    return file;
  }

  void close(FileChannel file) {
    files.remove(file);
    try {
      file.close();
    } catch (IOException e) {
      throw failure(e);
    }
  }

  ConnectException failure(IOException cause) {
    return new ConnectException(
        "The spool in %s cannot be used: %s. Set spool.directory to a writable folder with free space."
            .formatted(directory, cause),
        cause);
  }

  @Override
  public void close() {
    files.forEach(this::close);
  }
}
