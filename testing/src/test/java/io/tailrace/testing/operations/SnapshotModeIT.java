package io.tailrace.testing.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.cli.rest.ConnectClient;
import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Pipeline;
import java.util.List;
import org.junit.jupiter.api.Test;

class SnapshotModeIT {
  private static final String TABLE = "CREATE TABLE t (id int PRIMARY KEY, note text)";
  private static final String ROWS = "SELECT * FROM t ORDER BY id";
  private static final String LIVE = "SELECT live_tables FROM tailrace.status";

  @Test
  void neverStreamsIntoWhatTheUserHasLoaded() {
    try (Pipeline pipeline = Pipeline.postgres()) {
      pipeline.source().execute(TABLE, "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')");
      pipeline.target().execute(TABLE, "INSERT INTO t VALUES (1, 'loaded'), (2, 'b'), (3, 'c')");
      pipeline.sourceSetting("snapshot.mode", "never").start();
      pipeline.awaitRows(LIVE, List.of("1"));

      pipeline
          .source()
          .execute(
              "UPDATE t SET note = 'B' WHERE id = 2; DELETE FROM t WHERE id = 3; INSERT INTO t VALUES (4, 'd')");
      pipeline.awaitRows(ROWS, List.of("1|loaded", "2|B", "4|d"));

      pipeline.haltSource();
      String offsets = ConnectClient.path(pipeline.sourceName()) + "/offsets";
      pipeline.await(
          "an offset is stored",
          () -> !pipeline.connect().offsets(pipeline.sourceName()).isEmpty());
      assertThatThrownBy(() -> pipeline.connect().send("DELETE", offsets, null))
          .hasMessageContaining("Set snapshot.mode=initial first.");

      pipeline.sourceSetting("snapshot.mode", "initial").startSource();
      pipeline.connect().send("DELETE", offsets, null);
      pipeline.resumeSource();
      pipeline.awaitEqual();
    }
  }

  @Test
  void schemaOnlyCreatesEmptyTablesUntilAResync() {
    try (Pipeline pipeline = Pipeline.postgres()) {
      pipeline.source().execute(TABLE, "INSERT INTO t VALUES (1, 'before')");
      pipeline.sourceSetting("snapshot.mode", "schema-only").start();
      pipeline.awaitRows(LIVE, List.of("1"));
      assertThat(pipeline.target().query(ROWS)).isEmpty();

      pipeline.source().execute("INSERT INTO t VALUES (2, 'after')");
      pipeline.awaitRows(ROWS, List.of("2|after"));
      Commands.resync(0, pipeline);
      pipeline.awaitEqual();
    }
  }
}
