package io.tailrace.sink.postgres.load;

import io.tailrace.core.log.Entry;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.SqlStates;
import io.tailrace.sink.postgres.metrics.SinkMetrics;
import io.tailrace.sink.postgres.state.ChunkClaims;
import io.tailrace.sink.postgres.state.NamedChunk;
import io.tailrace.sink.postgres.table.TargetTable;
import io.tailrace.sink.postgres.write.RowWriter;
import java.sql.SQLException;
import java.util.List;

/**
 * One try at loading or parking a chunk, in one transaction. If it fails, it leaves in the target
 * what the next try or the log's session has to know.
 */
final class ChunkJob implements LoaderPool.Job {
  private static final String LOCK_TIMEOUT = "55P03";

  private final NamedChunk chunk;
  private final ChunkPartition partition;
  private final int batchSize;
  private final SinkMetrics metrics;
  private boolean claimed;
  private int parts;
  private long rows;

  ChunkJob(NamedChunk chunk, ChunkPartition partition, int batchSize, SinkMetrics metrics) {
    this.chunk = chunk;
    this.partition = partition;
    // A chunk is about as large as a batch, and a small rest would cost a COPY of its own.
    this.batchSize = batchSize + batchSize / 2;
    this.metrics = metrics;
  }

  @Override
  public void run(LoaderSession session) throws SQLException, InterruptedException {
    ChunkClaims claims = new ChunkClaims(session.connection());
    Queries.Action sequel;
    try {
      transfer(session, claims);
      return;
    } catch (ChunkReader.UnreadException e) {
      sequel = () -> report(e, claims);
    } catch (SQLException e) {
      if (SqlStates.is(e, LOCK_TIMEOUT)) {
        sequel = () -> claims.meetLock(chunk);
      } else if (SqlStates.isTransient(e) || chunk.staging() == null) {
        throw e;
      } else {
        sequel = () -> claims.leaveToLog(chunk);
      }
    }
    session.during(session::rollback);
    session.during(sequel);
  }

  private void transfer(LoaderSession session, ChunkClaims claims)
      throws SQLException, InterruptedException, ChunkReader.UnreadException {
    ChunkReader reader = new ChunkReader(chunk, partition);
    List<Entry.SnapshotRows> entries = reader.next(batchSize);
    session.expect(chunk.snapshot());
    session.during(() -> claimed = claims.claim(chunk));
    if (claimed) {
      for (; !entries.isEmpty(); entries = reader.next(batchSize)) {
        List<Entry.SnapshotRows> batch = entries;
        session.during(() -> write(batch, session, claims));
      }
      reader.requireRows(rows);
    }
    session.during(session::commit);
    partition.loaded(chunk);
    if (chunk.staging() != null) {
      metrics.copied(rows);
    }
  }

  private void write(List<Entry.SnapshotRows> entries, LoaderSession session, ChunkClaims claims)
      throws SQLException {
    TargetTable staging = chunk.staging();
    RowBatch batch = new RowBatch();
    for (Entry.SnapshotRows entry : entries) {
      long count = RowWriter.countLines(entry.text());
      rows += count;
      if (staging == null) {
        claims.park(chunk, parts++, entry);
      } else {
        batch.add(staging, entry.layout(), entry.text(), count);
      }
    }
    batch.copyOn(session);
  }

  private void report(ChunkReader.UnreadException unread, ChunkClaims claims) throws SQLException {
    if (partition.isClosed()) {
      return;
    }
    String cause = String.valueOf(unread.getMessage());
    if (!unread.missing) {
      claims.noteWait(chunk, cause);
    } else if (partition.miss(chunk)) {
      claims.markLost(chunk, cause);
    }
  }
}
