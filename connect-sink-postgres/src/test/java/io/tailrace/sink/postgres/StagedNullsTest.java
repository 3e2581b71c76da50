package io.tailrace.sink.postgres;

import static io.tailrace.sink.postgres.LocalSink.apply;
import static io.tailrace.sink.postgres.LocalSink.settings;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.model.Table;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A staging table checks for NULLs from the start, which neither stops a row nor stays. */
class StagedNullsTest {
  @AutoClose private final TestDatabase target = TestServer.shared().createDatabase();
  private final TestLog log = new TestLog("shop");

  @ParameterizedTest
  @ValueSource(strings = {"\\N", "two"})
  void aColumnMayBecomeNullableDuringTheSnapshot(String second) {
    log.beginCopy(notes(true), "1|one", "2|" + second);
    log.endCopy(notes(false));
    log.transaction(TestLog.insert(notes(false), "3|\\N"));
    apply(settings(target), log);

    assertThat(target.query("SELECT id FROM notes")).containsExactly("1", "2", "3");
    assertThat(
            target.query(
                "SELECT conname FROM pg_constraint WHERE conrelid = 'notes'::regclass AND conname <> 'notes_id_not_null'"))
        .containsExactly("notes_pkey");
  }

  private static Table notes(boolean notNull) {
    List<Table.Column> columns =
        List.of(
            new Table.Column(1, "id", "integer", true),
            new Table.Column(2, "note", "text", notNull));
    return Table.plain("1", "public", "notes", columns, List.of("id"), "f");
  }
}
