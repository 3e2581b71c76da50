package io.tailrace.testing.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testing.ddl.DirectMirror;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Takes a source's messages at their word. */
final class Remedies {
  private static final Pattern STATEMENT =
      Pattern.compile("\\b[Rr]un:? ((?:GRANT|ALTER) .*?)(?:, or |, list |\\. |\\.$|;$)");

  private Remedies() {}

  /** Runs the statement that a message gives, as the source's superuser. */
  static void run(DirectMirror mirror, String message) {
    Matcher statement = STATEMENT.matcher(message);
    assertThat(statement.find()).as("a statement in: %s", message).isTrue();
    mirror.source.execute(statement.group(1));
  }

  /** Waits until the other tables have moved on, and the slot has let go of all before. */
  static void awaitSlot(DirectMirror mirror) {
    String head = mirror.source.queryOne("SELECT pg_current_wal_lsn()");
    mirror.awaitStream();
    String passed =
        "SELECT bool_and(confirmed_flush_lsn >= ?::pg_lsn) FROM pg_replication_slots"
            + " WHERE database = current_database() AND NOT temporary";
    mirror.await(() -> assertThat(mirror.source.queryOne(passed, head)).isEqualTo("t"));
  }

  static void awaitMended(DirectMirror mirror) {
    mirror.awaitRows("SELECT name, state, cause FROM tailrace.table_status WHERE state <> 'live'");
    mirror.awaitEqual();
  }
}
