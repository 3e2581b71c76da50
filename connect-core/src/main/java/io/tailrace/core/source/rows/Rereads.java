package io.tailrace.core.source.rows;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.source.api.RereadRequest;
import io.tailrace.core.source.api.SnapshotAbortedException;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.state.Breakage;
import io.tailrace.core.source.state.Journal;
import io.tailrace.core.source.state.PendingSnapshot;
import io.tailrace.core.source.state.PendingSnapshot.Stage;
import io.tailrace.core.source.state.ResumableSnapshot;
import io.tailrace.core.source.state.RowKeys;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Completes the updates that leave values unsent, for resumable snapshots. An updated row may have
 * moved past the chunks, so those values would be nowhere. The row is therefore read again, unless
 * the staging table is sure to have it.
 *
 * <p>What is read may be ahead of the stream, which the row's later changes put right. Only a
 * change of key cannot: it would carry the values of another row along. So that one is read again
 * until the snapshot has settled, and while either key may be ahead.
 *
 * <p>The keys of several transactions share a query, since the source may be far away.
 */
public final class Rereads {
  private static final int MOST_KEYS = 1000;
  private static final long SIZE = 2 << 20;

  private final Source source;
  private final Journal journal;
  private final RereadHistory history = new RereadHistory();
  private final Map<PendingSnapshot, Batch> outstanding = new LinkedHashMap<>();
  private int keyCount;

  /** The rereads of earlier runs may lie ahead of the stream, and may have found a row gone. */
  private boolean pastEarlierRuns;

  /** The keys to read, by their text. */
  private record Batch(RowKeys of, Map<String, Row> keys) {}

  public Rereads(Source source, Journal journal) {
    this.source = source;
    this.journal = journal;
  }

  /** The stream has passed all that any earlier run can have put into the log. */
  public void passedEarlierRuns() {
    pastEarlierRuns = true;
  }

  /** No snapshot is pending. */
  public void forget() {
    history.clear();
  }

  void write(PendingSnapshot snapshot, RowKeys keys, Change change) {
    Row before = change.before();
    Row row = before == null ? change.row() : change.row().over(before);
    if (change.operation() != Change.Operation.UPDATE || row.complete()) {
      journal.write(new Entry.Write(change));
      return;
    }
    Batch batch = outstanding.get(snapshot);
    if (batch != null && !batch.of().layout().equals(keys.layout())) {
      flush();
      if (snapshot.stage() == Stage.OVER) {
        journal.writeBeforeSnapshot(new Entry.Write(change));
        return;
      }
    }
    String key = keys.textOf(row);
    if (findsItsRow(snapshot, before == null ? key : keys.textOf(before), key)) {
      journal.write(new Entry.Write(change));
      return;
    }
    journal.awaitRereads();
    journal.write(new Entry.IncompleteWrite(change));
    outstanding
        .computeIfAbsent(snapshot, first -> new Batch(keys, new LinkedHashMap<>()))
        .keys()
        .put(key, keys.fieldsOf(row));
    if (++keyCount >= MOST_KEYS) {
      flush();
    }
  }

  private boolean findsItsRow(PendingSnapshot snapshot, String oldKey, String key) {
    ResumableSnapshot resumable = requireNonNull(snapshot.resumable());
    Batch batch = outstanding.get(snapshot);
    if (batch != null && (batch.keys().containsKey(oldKey) || batch.keys().containsKey(key))) {
      return false;
    }
    Position at = journal.requireTransaction().position();
    boolean settled = snapshot.stage() == Stage.SETTLED;
    if (oldKey.equals(key)) {
      return settled
          ? !history.mayBeMissing(resumable, key, at)
          : history.isPresent(resumable, key);
    }
    return settled
        && !history.mayBeAhead(resumable, oldKey, at)
        && !history.mayBeAhead(resumable, key, at);
  }

  /**
   * Reads and writes the rows that are outstanding.
   *
   * @throws RereadException after which the run must be abandoned
   */
  public void flush() {
    if (outstanding.isEmpty()) {
      return;
    }
    outstanding.forEach(this::read);
    outstanding.clear();
    keyCount = 0;
    journal.rereadsWritten();
  }

  private void read(PendingSnapshot snapshot, Batch batch) {
    List<String> texts = List.copyOf(batch.keys().keySet());
    try {
      for (int done = 0; done < texts.size() && snapshot.stage() != Stage.OVER; ) {
        done += readFirst(snapshot, batch, texts.subList(done, texts.size()));
      }
    } catch (SQLException e) {
      throw new RereadException(e);
    } catch (SnapshotAbortedException e) {
      journal.restart(snapshot, String.valueOf(e.getMessage()));
    } catch (BrokenTableException e) {
      journal.breakTable(
          snapshot.id(), new Breakage(snapshot.table().label(), e.getMessage(), true));
    }
  }

  /** Returns how many of the keys it has dealt with. */
  private int readFirst(PendingSnapshot snapshot, Batch batch, List<String> texts)
      throws SQLException {
    Layout layout = batch.of().layout();
    List<Row> keys = texts.stream().map(text -> requireNonNull(batch.keys().get(text))).toList();
    ChunkBuffer found = new ChunkBuffer();
    RereadRequest.Result result =
        source.reread(new RereadRequest(snapshot.table(), layout, keys, SIZE), found);
    ResumableSnapshot resumable = requireNonNull(snapshot.resumable());
    Position head = result.head();
    resumable.lastReread = head;
    texts.subList(0, result.keys()).forEach(key -> history.add(resumable, key, head, false));
    boolean certain = pastEarlierRuns || !resumable.resumed;
    for (Row row : found.rows().toList()) {
      history.add(resumable, batch.of().textOf(row), head, certain);
      journal.write(new Entry.Reread(layout, row));
    }
    return result.keys();
  }
}
