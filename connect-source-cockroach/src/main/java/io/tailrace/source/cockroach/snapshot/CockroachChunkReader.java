package io.tailrace.source.cockroach.snapshot;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.api.SnapshotAbortedException;
import io.tailrace.core.source.catalog.UnreadableTables;
import io.tailrace.core.source.keyset.KeysetSnapshot;
import io.tailrace.core.source.keyset.KeysetSnapshot.KeyRange;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.cockroach.catalog.CockroachServer;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import io.tailrace.source.cockroach.jdbc.ErrorKind;
import io.tailrace.source.cockroach.row.RowDecoder;
import io.tailrace.source.cockroach.row.TableReader;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads one table's chunks {@code AS OF SYSTEM TIME}, along its primary index. */
public record CockroachChunkReader(
    CockroachServer server, UnreadableTables unreadable, RowDecoder decoder)
    implements KeysetSnapshot.ChunkReader {
  @Override
  public Table table() {
    return decoder.table().description();
  }

  @Override
  public @Nullable KeyRange read(KeyRange range, Snapshot.Rows out) throws SQLException {
    try {
      TableReader reader = new TableReader(server.connections(), decoder, range.asOf());
      List<String> last =
          reader.chunk(range.after(), range.limit(), row -> out.add(decoder.layout(), row));
      return last.isEmpty() ? null : new KeyRange(last, range.limit(), range.asOf());
    } catch (SQLException e) {
      if (ErrorKind.of(e) == ErrorKind.HISTORY_GONE) {
        // The snapshot has outlasted gc.ttlseconds. Later rows will do, as the buffered changes are
        // upserts and deletes, and a schema change aborts the snapshot.
        Position now = server.connections().use(CockroachServer::clock);
        return new KeyRange(range.after(), range.limit(), now);
      }
      if (ErrorKind.of(e) == ErrorKind.NAME_OUTDATED) {
        throw new SnapshotAbortedException(
            "source schema changed during the snapshot: " + SqlStates.message(e));
      }
      CockroachTable table = decoder.table();
      throw new BrokenTableException(unreadable.add(table.id(), server.explain(e, table)));
    }
  }
}
