package io.tailrace.core.source.run;

import io.tailrace.core.log.ChunkId;
import io.tailrace.core.log.Encoder;
import io.tailrace.core.log.Entry;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** Writes the log that a source would, if it or its sink lacked one rule. */
final class SabotagedEncoder extends ForwardingEncoder {
  private final Rule omitted;
  private final Set<String> settled = new HashSet<>();
  private SourceOffset offset;
  private Position position;

  SabotagedEncoder(Encoder next, Rule omitted) {
    super(next);
    this.omitted = omitted;
  }

  @Override
  public void write(Entry entry) {
    if (entry instanceof Entry.SnapshotBegin begin) {
      settled.remove(begin.table().id());
    } else if (entry instanceof Entry.SnapshotSettled mark) {
      settled.add(mark.table());
    }
    switch (omitted) {
      case REREAD, REREAD_LATE_MOVES -> withoutRereads(entry);
      case KEEP_THE_FIRST_MARK -> withMarksAtTheEnd(entry);
      case NO_BOUNDARY_BEFORE_A_REREAD -> withABoundaryAfterEachCommit(entry);
      case CHECK_CHUNK_NUMBERS ->
          super.write(entry instanceof Entry.Start start ? withoutChunkNumbers(start) : entry);
      default -> super.write(entry);
    }
  }

  private void withoutRereads(Entry entry) {
    if (entry instanceof Entry.IncompleteWrite write && skips(write.change().layout().table())) {
      super.write(new Entry.Write(write.change()));
    } else if (!(entry instanceof Entry.Reread reread && skips(reread.layout().table()))) {
      super.write(entry);
    }
  }

  private boolean skips(String table) {
    return omitted == Rule.REREAD || settled.contains(table);
  }

  private void withMarksAtTheEnd(Entry entry) {
    if (entry instanceof Entry.SnapshotEnd end) {
      end.tables().stream()
          .filter(table -> settled.contains(table.id()))
          .forEach(table -> super.write(new Entry.SnapshotSettled(table.id())));
    }
    if (!(entry instanceof Entry.SnapshotSettled)) {
      super.write(entry);
    }
  }

  private void withABoundaryAfterEachCommit(Entry entry) {
    super.write(entry);
    if (entry instanceof Entry.Begin begin) {
      position = begin.position();
    } else if (entry instanceof Entry.Commit) {
      super.checkpoint(
          new SourceOffset(
              offset.epoch(),
              offset.lineage(),
              position,
              offset.streaming(),
              offset.snapshots(),
              offset.copying(),
              offset.notes()));
      super.flush();
    }
  }

  private static Entry withoutChunkNumbers(Entry.Start start) {
    Map<String, ChunkId> resumed = new TreeMap<>(start.resumed());
    resumed.replaceAll((table, chunk) -> new ChunkId(chunk.snapshot(), chunk.attempt(), 0));
    return new Entry.Start(
        start.epoch(),
        start.lineage(),
        start.ancestors(),
        start.resume(),
        start.finished(),
        start.writer(),
        resumed);
  }

  @Override
  public void checkpoint(SourceOffset reached) {
    offset = reached;
    super.checkpoint(reached);
  }

  @Override
  public CompletableFuture<Boolean> deliver() {
    CompletableFuture<Boolean> delivery = super.deliver();
    return omitted == Rule.HEAD_AFTER_THE_START
        ? CompletableFuture.completedFuture(true)
        : delivery;
  }
}
