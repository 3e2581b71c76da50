package io.tailrace.sink.postgres.log;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.sink.api.TableException;
import io.tailrace.sink.postgres.load.BatchLoader;
import io.tailrace.sink.postgres.load.LoaderPool;
import io.tailrace.sink.postgres.state.ChunkStore;
import io.tailrace.sink.postgres.state.NamedChunk;
import io.tailrace.sink.postgres.state.WriterFence;
import io.tailrace.sink.postgres.table.TargetTable;
import io.tailrace.sink.postgres.write.RowWriter;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Gets the rows of a log's snapshots into their staging tables. Loaders take all that they can, and
 * the log's session the rest, so that it alone deals with rows that the target refuses.
 */
final class RowLoader {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(50);

  /** How long parked rows may keep the other tables waiting. */
  private static final Duration SLICE = Duration.ofMillis(250);

  private final SessionState work;
  private final BatchLoader batches;
  private final ChunkStore chunks;

  /** The version of the schema that other sessions see. Null if a staging table may be unseen. */
  private @Nullable Long committedVersion;

  private long pollDueAt = System.nanoTime();

  RowLoader(SessionState work, WriterFence fence, LoaderPool pool) throws SQLException {
    this.work = work;
    this.batches = new BatchLoader(work.connection, fence, pool, work.writer, work.counts);
    this.chunks = new ChunkStore(work.connection, work.log);
  }

  void load(Layout layout, String lines, String key) throws SQLException {
    String table = layout.table();
    long rows = RowWriter.countLines(lines);
    work.tables.setCopiedRows(table, work.tables.copiedRows(table) + rows);
    if (batches.skip(key)) {
      return;
    }
    boolean seen = committedVersion != null && committedVersion == work.schema.version();
    TargetTable staging = seen && !work.oids.translatesStaging(layout) ? forLoaders(table) : null;
    if (staging == null) {
      loadHere(layout, lines);
    } else {
      batches.add(staging, new Entry.SnapshotRows(layout, lines), rows, key);
    }
  }

  /** The rows of a chunk that lies in the log have been counted as they came. */
  void chunk(Entry.SnapshotChunk chunk) throws SQLException {
    String table = chunk.table();
    work.tables.setCopiedFraction(table, chunk.fraction());
    if (chunk.location() != null) {
      work.tables.setCopiedRows(table, work.tables.copiedRows(table) + chunk.rows());
      TargetTable staging = work.oids.translatesStaging(table) ? null : forLoaders(table);
      chunks.add(
          new NamedChunk(
              work.log, table, chunk.id().snapshot(), chunk.rows(), chunk.location(), staging));
    }
  }

  /** Whether any of the tables may have chunks that are still to be loaded. It asks nothing. */
  boolean hasChunks(List<String> tables) {
    return tables.stream().anyMatch(chunks::has);
  }

  /** Precedes these descriptions. A chunk's values are spelled as of its place in the log. */
  void awaitRespelled(List<Description> descriptions) throws SQLException {
    for (String table : chunks.tables()) {
      if (work.conflicts.respell(descriptions, table)) {
        await(List.of(table));
      }
    }
  }

  /** Whether {@link #advance} has to be called even if no record arrives. */
  boolean hasChunks() {
    return chunks.hasStored();
  }

  /** Whether loaders have rows of the log, or are about to. A commit would interrupt them. */
  boolean isBusy() {
    return batches.isBusy();
  }

  /**
   * Now and then, looks at how far the loaders are with the chunks, and loads a slice of those that
   * they have parked. Returns whether it has loaded any.
   */
  boolean advance() throws SQLException {
    if (!chunks.hasStored() || System.nanoTime() - pollDueAt < 0) {
      return false;
    }
    long deadline = System.nanoTime() + SLICE.toNanos();
    List<ChunkStore.Leftover> leftovers = chunks.refresh();
    for (ChunkStore.Leftover chunk : leftovers) {
      if (chunk.loss() != null) {
        throw lost(chunk.table(), "The sink lacks its rows at " + chunk.loss());
      }
      loadParked(chunk.run(), deadline);
    }
    pollDueAt = System.nanoTime() + (leftovers.isEmpty() ? POLL_INTERVAL.toNanos() : 0);
    return !leftovers.isEmpty();
  }

  /** Returns when the staging tables have all their rows, however long that takes. */
  void await(List<String> tables) throws SQLException {
    drain();
    if (!hasChunks(tables)) {
      return;
    }
    for (String table : tables) {
      // A name ends its frame, and the follower commits it before what is not row work.
      if (chunks.hasUnsaved(table)) {
        throw lost(
            table, "Its rows were needed before the sink could read them from another partition");
      }
    }
    chunks.announceWait();
    while (hasChunks(tables)) {
      try {
        TimeUnit.NANOSECONDS.sleep(pollDueAt - System.nanoTime());
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new SQLException("The task is stopping", "57014", e);
      }
      advance();
    }
    work.writer.flush();
  }

  /** Precedes the drop of a staging table, and its publication. */
  void forget(String table) throws SQLException {
    drain();
    committedVersion = null;
    batches.forget(table);
    chunks.discard(table);
  }

  /** Precedes all that is not row work. */
  void drain() throws SQLException {
    batches.drain();
  }

  /** Precedes a commit. */
  void save() throws SQLException {
    batches.save();
    chunks.save();
  }

  void committed() {
    committedVersion = work.schema.version();
  }

  /** Follows a rollback. */
  void abandon() throws SQLException {
    batches.abandon();
  }

  void close() {
    batches.close();
  }

  /** Null if the rows run the source's functions, which only this session keeps track of. */
  private @Nullable TargetTable forLoaders(String table) throws SQLException {
    TargetTable staging = work.router.staging(table);
    return staging.searchPath().isEmpty() ? staging : null;
  }

  private void loadParked(String run, long deadline) throws SQLException {
    Optional<Entry.SnapshotRows> rows = chunks.takeParked(run);
    while (rows.isPresent()) {
      loadHere(rows.get().layout(), rows.get().text());
      rows = System.nanoTime() - deadline < 0 ? chunks.takeParked(run) : Optional.empty();
    }
  }

  private void loadHere(Layout layout, String lines) throws SQLException {
    TargetTable staging = work.router.staging(layout.table());
    work.counts.addCopied(work.writer.load(staging, layout, work.oids.inStaging(layout, lines)));
  }

  private TableException lost(String table, String cause) {
    return TableException.broken(
        List.of(table),
        "The copy of table %s cannot be finished. %s. Run `tailrace resync` for the table."
            .formatted(work.tables.name(table), cause),
        null);
  }
}
