package io.tailrace.core.spool;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Texts that are added, then read back in order. For one thread at a time. */
public final class SpoolBuffer implements AutoCloseable {
  /** Beyond this a buffer goes to disk whatever the others hold. */
  private static final long MOST_IN_MEMORY = 8 << 20;

  /** Below this it never does, so that thousands of small ones need no file each. */
  private static final long LEAST_TO_SPILL = 4 << 10;

  private static final int OVERHEAD = 48;

  private final Spool spool;
  private final List<String> tail = new ArrayList<>();
  private @Nullable FileChannel file;
  private long textsOnDisk;
  private long bytesOnDisk;
  private long bytesInMemory;

  SpoolBuffer(Spool spool) {
    this.spool = spool;
  }

  public void add(String text) {
    tail.add(text);
    long weight = (long) text.length() + OVERHEAD;
    bytesInMemory += weight;
    if (bytesInMemory > (spool.useMemory(weight) ? MOST_IN_MEMORY : LEAST_TO_SPILL)) {
      spill();
    }
  }

  /** Hands over all texts, and leaves the buffer empty. */
  public void drain(Consumer<String> reader) {
    try {
      if (file != null) {
        DataInputStream in =
            new DataInputStream(new BufferedInputStream(Channels.newInputStream(file.position(0))));
        for (long i = 0; i < textsOnDisk; i++) {
          reader.accept(new String(in.readNBytes(in.readInt()), UTF_8));
        }
      }
      tail.forEach(reader);
    } catch (IOException e) {
      throw spool.failure(e);
    } finally {
      close();
    }
  }

  /** Discards all texts. The buffer can be filled again. */
  @Override
  public void close() {
    clearTail();
    spool.useDisk(-bytesOnDisk);
    bytesOnDisk = 0;
    textsOnDisk = 0;
    if (file != null) {
      spool.close(file);
      file = null;
    }
  }

  private void spill() {
    try {
      if (file == null) {
        file = spool.open();
      }
      DataOutputStream out =
          new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file), 1 << 16));
      for (String text : tail) {
        byte[] bytes = text.getBytes(UTF_8);
        long size = (long) Integer.BYTES + bytes.length;
        bytesOnDisk += size;
        spool.useDisk(size);
        out.writeInt(bytes.length);
        out.write(bytes);
      }
      out.flush();
      textsOnDisk += tail.size();
      clearTail();
    } catch (IOException e) {
      throw spool.failure(e);
    }
  }

  private void clearTail() {
    spool.useMemory(-bytesInMemory);
    bytesInMemory = 0;
    tail.clear();
  }
}
