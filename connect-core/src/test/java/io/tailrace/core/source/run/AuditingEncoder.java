package io.tailrace.core.source.run;

import io.tailrace.core.log.ChunkId;
import io.tailrace.core.log.Encoder;
import io.tailrace.core.log.Entry;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Checks that a run's offsets keep up with its log, so that a snapshot holds no history back and a
 * crash repeats no chunk that precedes the stored offset.
 */
final class AuditingEncoder extends ForwardingEncoder {
  private final Conditions conditions;
  private final Consumer<Entry.Start> onStart;
  private final Map<String, ChunkId> lastChunks = new HashMap<>();
  private final Set<String> settled = new HashSet<>();
  private @Nullable Position position;
  private @Nullable Position checkpointed;

  AuditingEncoder(Encoder next, Conditions conditions, Consumer<Entry.Start> onStart) {
    super(next);
    this.conditions = conditions;
    this.onStart = onStart;
  }

  @Override
  public void write(Entry entry) {
    if (entry instanceof Entry.Start start) {
      onStart.accept(start);
      lastChunks.putAll(start.resumed());
    } else if (entry instanceof Entry.Begin begin) {
      position = begin.position();
    } else if (entry instanceof Entry.SnapshotBegin begin) {
      settled.remove(begin.table().id());
    } else if (entry instanceof Entry.SnapshotChunk chunk) {
      lastChunks.put(chunk.table(), chunk.id());
    } else if (entry instanceof Entry.SnapshotSettled mark) {
      settled.add(mark.table());
    } else if (entry instanceof Entry.Reread reread) {
      conditions.reached.add(Situation.REREAD);
      conditions.reachIf(
          settled.contains(reread.layout().table()), Situation.REREAD_AFTER_THE_MARK);
    }
    super.write(entry);
  }

  @Override
  public void checkpoint(SourceOffset offset) {
    if (position != null && !position.equals(offset.position())) {
      throw new AssertionError("The log is at " + position + ", and the offset is " + offset);
    }
    if (checkpointed != null) {
      offset
          .snapshots()
          .forEach(
              (table, snapshot) -> {
                if (!snapshot.chunk().equals(lastChunks.get(table))) {
                  throw new AssertionError(
                      "The log has " + lastChunks.get(table) + ", and the offset " + snapshot);
                }
              });
    }
    checkpointed = offset.position();
    super.checkpoint(offset);
  }

  @Override
  public void abort() {
    position = checkpointed;
    super.abort();
  }
}
