package io.tailrace.source.cockroach.snapshot;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.source.api.Chunk;
import io.tailrace.core.source.keyset.Page;
import io.tailrace.core.source.keyset.PageReader;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.cockroach.catalog.CockroachServer;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import io.tailrace.source.cockroach.jdbc.ErrorKind;
import io.tailrace.source.cockroach.row.RowDecoder;
import io.tailrace.source.cockroach.row.TableReader;
import io.tailrace.source.cockroach.schema.CockroachSchemaCache;
import io.tailrace.source.cockroach.stream.ChangeStream;
import java.sql.SQLException;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Supplier;

/**
 * Reads each page of a table along its primary index, as of the stream's position. The table's
 * definition at that time is known, and a read there never disturbs a writer.
 *
 * @param queryRows the most rows of one query, since the driver holds a whole result in memory
 */
public record CockroachPageReader(Supplier<ChangeStream> stream, String table, int queryRows)
    implements PageReader {

  @Override
  public List<String> read(List<String> after, Chunk.Request request, Page page)
      throws SQLException {
    ChangeStream current = stream.get();
    CockroachServer server = current.server();
    CockroachSchemaCache now = current.cache();
    CockroachTable followed = now.followed().get(table);
    if (followed == null
        || request.position().isAfter(now.position())
        || !followed.description().layout().equals(request.table().layout())) {
      throw PageReader.awaitsStream(request);
    }
    RowDecoder decoder = new RowDecoder(followed);
    TableReader reader = new TableReader(server.connections(), decoder, now.position());
    try {
      List<String> last = after;
      do {
        int limit = Math.min(queryRows, page.nextBatch());
        last = reader.chunk(last, limit, row -> page.add(decoder.layout(), row));
      } while (!last.isEmpty() && !page.isFull());
      return last;
    } catch (SQLException e) {
      if (ErrorKind.of(e) == ErrorKind.HISTORY_GONE) {
        throw PageReader.awaitsStream(request);
      }
      throw new BrokenTableException(
          current.poller().unreadable().add(table, server.explain(e, followed)));
    }
  }

  /** Partial statistics count only some rows. Early builds of v23 show none but to an admin. */
  @Override
  public OptionalLong estimateRows() throws SQLException {
    CockroachTable followed = stream.get().cache().followed().get(table);
    if (followed == null) {
      return OptionalLong.empty();
    }
    String query =
        "SELECT max(row_count) FROM [SHOW STATISTICS FOR TABLE " + followed.quotedName() + "]";
    try {
      return OptionalLong.of(
          stream
              .get()
              .server()
              .connections()
              .use(it -> Queries.list(it, query, row -> row.getLong(1)))
              .get(0));
    } catch (SQLException e) {
      if (SqlStates.isTransient(e)) {
        throw e;
      }
      return OptionalLong.empty();
    }
  }
}
