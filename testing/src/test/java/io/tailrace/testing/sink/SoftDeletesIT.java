package io.tailrace.testing.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Pipeline;
import java.util.List;
import org.junit.jupiter.api.Test;

class SoftDeletesIT {
  private static final String USERS = "SELECT id, mail, _cdc_deleted FROM users ORDER BY id";
  private static final String VISITS = "SELECT page, _cdc_deleted FROM visits ORDER BY 1, 2";

  @Test
  void deletesTruncatesAndCopiesLeaveTombstonesAndKeysComeBack() {
    try (Pipeline pipeline = Pipeline.postgres()) {
      TestDatabase source = pipeline.source();
      source.execute(
          "CREATE TABLE users (id int PRIMARY KEY, mail text UNIQUE)",
          "CREATE TABLE visits (page text, user_id int REFERENCES users)",
          "INSERT INTO users VALUES (1, 'a'), (2, 'b'), (3, 'c')",
          "INSERT INTO visits VALUES ('home'), ('home'), ('cart')");
      pipeline.sinkSetting("delete.mode", "soft").sinkSetting("ddl.mode", "all").start();
      pipeline.awaitRows(USERS, List.of("1|a|f", "2|b|f", "3|c|f"));

      String before = source.queryOne("SELECT pg_current_wal_insert_lsn()");
      source.execute(
          "DELETE FROM users WHERE id < 3",
          "INSERT INTO users VALUES (1, 'back'), (4, 'b')",
          "UPDATE users SET id = 5 WHERE id = 3",
          "DELETE FROM visits WHERE ctid = '(0,1)'");
      pipeline.awaitRows(VISITS, List.of("cart|f", "home|f", "home|t"));
      pipeline.awaitRows(USERS, List.of("1|back|f", "2|b|t", "3|c|t", "4|b|f", "5|c|f"));
      assertThat(
              pipeline
                  .target()
                  .queryOne(
                      "SELECT bool_and(_cdc_lsn::pg_lsn > ?::pg_lsn), count(_cdc_lsn), count(_cdc_synced_at) FROM users",
                      before))
          .isEqualTo("t|5|5");

      source.execute(
          "TRUNCATE visits",
          "INSERT INTO visits VALUES ('cart')",
          "CREATE TABLE later (id int PRIMARY KEY)",
          "INSERT INTO later VALUES (1), (2)",
          "DELETE FROM later WHERE id = 1");
      pipeline.awaitRows("SELECT id, _cdc_deleted FROM later ORDER BY 1", List.of("1|t", "2|f"));
      pipeline.awaitRows(VISITS, List.of("cart|f", "cart|t", "home|t", "home|t"));

      // Only a copy can find these two out.
      pipeline
          .target()
          .execute(
              "INSERT INTO users VALUES (9, 'stray')",
              "UPDATE users SET _cdc_deleted = true WHERE id = 4");
      source.execute(
          "ALTER TABLE users ALTER mail TYPE varchar(9) USING upper(mail)",
          "INSERT INTO users VALUES (2, 'AGAIN')");
      pipeline.awaitRows(
          USERS, List.of("1|BACK|f", "2|AGAIN|f", "3|c|t", "4|B|f", "5|C|f", "9|stray|t"));
    }
  }
}
