package io.tailrace.core.source.run;

import io.tailrace.core.log.ChunkLocation;
import io.tailrace.core.log.Encoder;
import io.tailrace.core.log.Entry;
import io.tailrace.core.log.SourceOffset;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Passes on every call that the log's encoder implements. */
abstract class ForwardingEncoder implements Encoder {
  private final Encoder next;

  ForwardingEncoder(Encoder next) {
    this.next = next;
  }

  @Override
  public void write(Entry entry) {
    next.write(entry);
  }

  @Override
  public Optional<CompletableFuture<ChunkLocation>> sendBeside(List<Entry.SnapshotRows> rows) {
    return next.sendBeside(rows);
  }

  @Override
  public CompletableFuture<Boolean> deliver() {
    return next.deliver();
  }

  @Override
  public void checkpoint(SourceOffset offset) {
    next.checkpoint(offset);
  }

  @Override
  public void abort() {
    next.abort();
  }

  @Override
  public void flush() {
    next.flush();
  }
}
