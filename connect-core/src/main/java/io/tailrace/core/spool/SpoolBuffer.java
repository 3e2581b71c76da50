package io.tailrace.core.spool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A queue of texts: the older ones in a file, the newest in memory. For one thread at a time. */
public final class SpoolBuffer implements AutoCloseable {
  /** Beyond this a buffer goes to disk whatever the others hold. */
  private static final long MOST_IN_MEMORY = 8 << 20;

  /** Below this it never does, so that thousands of small ones need no file each. */
  private static final long LEAST_TO_SPILL = 4 << 10;

  /** What a string takes in memory beyond its characters. */
  private static final int OVERHEAD = 48;

  private final Spool spool;
  private final Queue<String> tail = new ArrayDeque<>();

  /** Its position is the reader's. */
  private @Nullable FileChannel file;

  private @Nullable DataInputStream reader;
  private long textsOnDisk;
  private long bytesOnDisk;
  private long bytesInMemory;

  SpoolBuffer(Spool spool) {
    this.spool = spool;
  }

  public void add(String text) {
    tail.add(text);
    boolean withinBudget = useMemory((long) text.length() + OVERHEAD);
    if (bytesInMemory > (withinBudget ? MOST_IN_MEMORY : LEAST_TO_SPILL)) {
      spill();
    }
  }

  /** Takes out the oldest text. There must be one. */
  private String remove() {
    String text;
    if (textsOnDisk > 0) {
      text = read();
    } else {
      text = tail.remove();
      useMemory(-((long) text.length() + OVERHEAD));
    }
    return text;
  }

  /** Hands over all texts, and leaves the buffer empty. */
  public void drain(Consumer<String> out) {
    try {
      while (textsOnDisk > 0 || !tail.isEmpty()) {
        out.accept(remove());
      }
    } finally {
      close();
    }
  }

  /** Discards all texts. The buffer can be filled again. */
  @Override
  public void close() {
    clearTail();
    closeFile();
  }

  private String read() {
    try {
      if (reader == null) {
        reader =
            new DataInputStream(
                new BufferedInputStream(Channels.newInputStream(requireNonNull(file))));
      }
      String text = new String(reader.readNBytes(reader.readInt()), UTF_8);
      if (--textsOnDisk == 0) {
        closeFile();
      }
      return text;
    } catch (IOException e) {
      throw spool.failure(e);
    }
  }

  private void spill() {
    try {
      if (file == null) {
        file = spool.open();
      }
      long readPosition = file.position();
      DataOutputStream out =
          new DataOutputStream(
              new BufferedOutputStream(
                  Channels.newOutputStream(file.position(bytesOnDisk)), 1 << 16));
      for (String text : tail) {
        byte[] bytes = text.getBytes(UTF_8);
        long size = (long) Integer.BYTES + bytes.length;
        bytesOnDisk += size;
        spool.useDisk(size);
        out.writeInt(bytes.length);
        out.write(bytes);
      }
      out.flush();
      file.position(readPosition);
      textsOnDisk += tail.size();
      clearTail();
    } catch (IOException e) {
      throw spool.failure(e);
    }
  }

  /** Returns whether the spool's budget still holds. */
  private boolean useMemory(long bytes) {
    bytesInMemory += bytes;
    return spool.useMemory(bytes);
  }

  private void clearTail() {
    useMemory(-bytesInMemory);
    tail.clear();
  }

  private void closeFile() {
    spool.useDisk(-bytesOnDisk);
    bytesOnDisk = 0;
    textsOnDisk = 0;
    reader = null;
    if (file != null) {
      spool.close(file);
      file = null;
    }
  }
}
