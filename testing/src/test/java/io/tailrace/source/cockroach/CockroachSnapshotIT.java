package io.tailrace.source.cockroach;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.model.Layout;
import io.tailrace.core.source.api.Chunk;
import io.tailrace.core.source.api.Origin;
import io.tailrace.core.source.api.Rows;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.core.source.api.SourceMetrics;
import io.tailrace.core.spool.Spool;
import io.tailrace.source.cockroach.config.CockroachSettings;
import io.tailrace.testing.cockroach.Cockroach;
import io.tailrace.testing.cockroach.SourceDatabase;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Drives a copy page by page, to put things between two pages that a worker's timing would not. */
class CockroachSnapshotIT implements Rows {
  private final List<String> rows = new ArrayList<>();
  private SourceDatabase database;
  private CockroachSource source;
  private Chunk.Request request;
  private Chunk next;

  @BeforeEach
  void readTheFirstPage() throws SQLException {
    database = new SourceDatabase(Cockroach.all().get(0));
    database.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, v INT)",
        "INSERT INTO t VALUES (1, 0), (2, 0), (10, 0), (20, 0)");
    Map<String, String> settings = database.config();
    settings.putAll(Map.of("topic.prefix", "copy", "copy.page.rows", "2"));
    SourceConfig config = new SourceConfig(CockroachSettings.definition(), settings);
    Spool spool = new Spool(Path.of("target"), 0);
    source = new CockroachSource(new SourceContext(config, spool, new SourceMetrics(spool)));
    Origin origin = source.open(null);
    request = new Chunk.Request(origin.tables().get(0), origin.position(), 4);
    next = requireNonNull(source.scan(request.table().id(), null).read(request, this).rest());
    assertThat(rows).containsExactly("1=0", "2=0");
  }

  @AfterEach
  void close() throws SQLException {
    source.close();
    database.close();
  }

  @Test
  void readsAsOfTheStreamsPosition() throws SQLException {
    database.execute("UPDATE t SET v = 1", "ALTER TABLE t DROP COLUMN v");
    next.read(request, this);
    assertThat(rows).containsExactly("1=0", "2=0", "10=0", "20=0");
    assertThat(source.snapshot(Set.of(request.table().id())).descriptions())
        .as("no new copy before the stream has seen the change")
        .isEmpty();
  }

  @Test
  void waitsForTheStreamWhenItsHistoryIsCollected() throws SQLException {
    database.execute("UPDATE t SET v = 1");
    database.collectGarbage("t");
    assertWaits();

    source.open(null);
    next.read(request, this);
    assertThat(rows).containsExactly("1=0", "2=0", "10=1", "20=1");
  }

  @Test
  void readsNothingOnceTheStreamHasAnotherDefinition() throws SQLException {
    database.execute("ALTER TABLE t DROP COLUMN v");
    source.open(null);
    assertWaits();
  }

  private void assertWaits() {
    assertThatThrownBy(() -> next.read(request, this))
        .isInstanceOfSatisfying(
            SQLException.class, failure -> assertThat(source.isTransient(failure)).isTrue());
  }

  @Override
  public void addLines(Layout layout, String line) {
    rows.add(line.strip().replace('\t', '='));
  }

  @Override
  public void clear() {
    rows.clear();
  }
}
