package io.tailrace.core.log;

import java.util.function.Consumer;

/**
 * Cuts a run's text into frames. A frame holds whole transactions and entries, unless one alone is
 * too large: that one gets frames of its own. So a sink can commit, and later resume, after any
 * frame that does not end with {@link Frame.End#MORE}.
 */
public final class FrameCutter {
  /**
   * The limit on a body as JSON, the wordiest of the converters' forms. Kafka's default of 1 MB
   * would allow twice as much, but from 512 KB on an array is costly for the JVM's usual collector.
   */
  public static final int MOST_BYTES = 480_000;

  /** What JSON spends on each ASCII character. */
  private static final byte[] ASCII_BYTES = new byte[128];

  static {
    for (int c = 0; c < ASCII_BYTES.length; c++) {
      ASCII_BYTES[c] = (byte) ("\t\n\"\\".indexOf(c) >= 0 ? 2 : c < ' ' ? 6 : 1);
    }
  }

  private final String run;
  private final int limit;
  private final Consumer<Frame> out;
  private final EntryWriter writer = new EntryWriter(this::append);
  private final StringBuilder body = new StringBuilder();
  private final LockBudget tables = new LockBudget();
  private long sequence;

  /** The size of the body as JSON. */
  private int bytes;

  /** The length of the body at the last boundary. */
  private int whole;

  /** A frame has left that ends after the last boundary. */
  private boolean spanning;

  /** A target can use a new enum label only after a commit, so descriptions end their frame. */
  private boolean described;

  public FrameCutter(String run, int limit, Consumer<Frame> out) {
    this.run = run;
    this.limit = limit;
    this.out = out;
  }

  public void write(Entry entry) {
    writer.write(entry);
    tables.add(entry);
    described |= entry instanceof Entry.Describe;
  }

  /** What was written so far is whole. */
  public void markBoundary() {
    whole = body.length();
    writer.markBoundary();
    if (spanning || described || tables.isFull()) {
      cut();
      spanning = false;
      described = false;
    }
  }

  /** Sends what is whole. */
  public void flush() {
    if (whole > 0) {
      cut();
    }
  }

  /** Sends what is whole even if that is nothing, unless a transaction's frames are under way. */
  void flushEvenIfEmpty() {
    if (!spanning) {
      cut();
    }
  }

  /** Takes back all that follows the last boundary. */
  void abort() {
    flush();
    body.setLength(0);
    bytes = 0;
    writer.markBoundary();
    writer.restartAtBoundary();
    described = false;
    if (spanning) {
      spanning = false;
      send(Frame.End.ABORT, 0);
    }
  }

  private void append(String text) {
    // In slices, so that a large row is not copied whole.
    for (int start = 0; start < text.length(); start += limit) {
      String slice = text.substring(start, Math.min(text.length(), start + limit));
      body.append(slice);
      bytes += sizeOf(slice);
      if (bytes > limit) {
        flush();
      }
      while (bytes > limit) {
        spanning = true;
        cutInside();
      }
    }
  }

  /** Sends the longest beginning that fits, and parts no surrogate pair. */
  private void cutInside() {
    int length = body.length();
    int fitting = bytes;
    while (fitting > limit || Character.isHighSurrogate(body.charAt(length - 1))) {
      fitting -= sizeOf(body.charAt(--length));
    }
    bytes -= fitting;
    send(Frame.End.MORE, length);
  }

  private void cut() {
    send(Frame.End.WHOLE, whole);
    whole = 0;
    tables.clear();
    body.insert(0, writer.restartAtBoundary());
    bytes = sizeOf(body.toString());
  }

  private static int sizeOf(String text) {
    int size = 0;
    for (int i = 0; i < text.length(); i++) {
      size += sizeOf(text.charAt(i));
    }
    return size;
  }

  private static int sizeOf(char c) {
    if (c < ASCII_BYTES.length) {
      return ASCII_BYTES[c];
    }
    return Character.isSurrogate(c) ? 6 : 3;
  }

  private void send(Frame.End end, int length) {
    Frame frame = new Frame(run, sequence++, end, body.substring(0, length));
    body.delete(0, length);
    out.accept(frame);
  }
}
