package io.tailrace.source.cockroach.snapshot;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.runtime.Pool;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.api.SnapshotAbortedException;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.cockroach.catalog.CockroachCatalogReader;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import io.tailrace.source.cockroach.jdbc.ErrorKind;
import io.tailrace.source.cockroach.row.RowDecoder;
import io.tailrace.source.cockroach.row.TableReader;
import io.tailrace.source.cockroach.schema.ReadFaults;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Tables as of one timestamp, read in keyset pages. It holds nothing on the server. */
public record CockroachChunkReader(
    Pool<Connection> connections,
    Position position,
    Map<String, CockroachTable> tables,
    int pageRows,
    ReadFaults faults)
    implements Snapshot {

  @Override
  public List<Description> descriptions() {
    return tables.values().stream().<Description>map(CockroachTable::description).toList();
  }

  @Override
  public List<Chunk> chunks(Table table) {
    RowDecoder decoder = new RowDecoder(Objects.requireNonNull(tables.get(table.id())));
    return List.of(out -> page(decoder, position, List.of(), out));
  }

  @Override
  public void close() {}

  private @Nullable Chunk page(RowDecoder table, Position time, List<String> after, Rows out)
      throws SQLException {
    try {
      List<String> last =
          connections.use(
              connection ->
                  new TableReader(connection, table, time)
                      .page(after, pageRows, row -> out.add(table.layout(), row)));
      return last.isEmpty() ? null : rows -> page(table, time, last, rows);
    } catch (SQLException e) {
      if (ErrorKind.of(e) == ErrorKind.HISTORY_GONE) {
        // The copy has outlasted gc.ttlseconds. Later rows will do, as the changes held back since
        // its start are upserts and deletes, and a schema change voids it.
        Position later = connections.use(CockroachCatalogReader::clock);
        return rows -> page(table, later, after, rows);
      }
      if (ErrorKind.of(e) == ErrorKind.NAME_OUTDATED) {
        throw new SnapshotAbortedException(
            "source schema changed during the snapshot: " + SqlStates.message(e));
      }
      throw new BrokenTableException(faults.add(table.table(), e));
    }
  }
}
