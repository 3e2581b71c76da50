package io.tailrace.sink.postgres.load;

import io.tailrace.core.model.Layout;
import io.tailrace.postgres.Queries;
import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.session.ConnectionWatchdog;
import io.tailrace.sink.postgres.session.TargetSession;
import io.tailrace.sink.postgres.state.WriterFence;
import io.tailrace.sink.postgres.table.TargetTable;
import io.tailrace.sink.postgres.write.RowWriter;
import io.tailrace.sink.postgres.write.WriteOptions;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A session that copies rows into staging tables, and knows nothing else of the schema. It deals
 * with no refusal: the log's session does that.
 */
final class LoaderSession implements AutoCloseable {
  /**
   * A lock may be the log's session's, which may in turn wait for this one unseen by the server.
   */
  private static final String SETTINGS = "SET synchronous_commit = off; SET lock_timeout = '2s'";

  private final TargetSession session;
  private final WriteOptions options;
  private final ConnectionWatchdog watch;

  /** A fence that is taken anew ends this session, so these hold for as long as it lasts. */
  private final Map<WriterFence, WriterFence.Helper> enlisted = new HashMap<>();

  private RowWriter writer;
  private @Nullable Object shapes;

  LoaderSession(TargetSession session, SinkConfig config) throws SQLException {
    this.session = session;
    this.options = new WriteOptions(config.naming(), config.softDeletes());
    this.writer = newWriter();
    connection().setAutoCommit(true);
    Queries.execute(connection(), SETTINGS);
    this.watch = new ConnectionWatchdog(session, config.url(), "loader");
  }

  Connection connection() {
    return session.connection();
  }

  /** Runs one step under watch for a silent link. */
  void during(Queries.Action step) throws SQLException {
    watch.during(step);
  }

  /** Runs a job, outside which each statement commits itself. After an exception it is spent. */
  void run(LoaderPool.Job job) throws SQLException, InterruptedException {
    connection().setAutoCommit(false);
    job.run(this);
    connection().setAutoCommit(true);
  }

  WriterFence.Helper enlist(WriterFence fence) throws SQLException {
    WriterFence.Helper helper = enlisted.get(fence);
    if (helper == null) {
      helper =
          fence
              .enlistHelper(connection())
              .orElseThrow(() -> new SQLException("the log's session has ended", "08003"));
      enlisted.put(fence, helper);
    }
    return helper;
  }

  /** The staging tables stay as they are for as long as this is given an equal object. */
  void expect(Object stagingShapes) {
    if (!stagingShapes.equals(shapes)) {
      shapes = stagingShapes;
      writer = newWriter();
    }
  }

  /** Copies blocks of whole lines, which hold this many rows. */
  void copy(TargetTable staging, Layout layout, List<String> blocks, long rows)
      throws SQLException {
    writer.loadAtOnce(staging, layout, blocks, rows);
  }

  void commit() throws SQLException {
    connection().commit();
    writer.committed();
  }

  void rollback() throws SQLException {
    connection().rollback();
    writer = newWriter();
  }

  private RowWriter newWriter() {
    return new RowWriter(
        connection(),
        options,
        refusal -> {
          throw refusal.cause();
        });
  }

  /** From any thread. */
  @Override
  public void close() {
    watch.close();
    session.close();
  }
}
