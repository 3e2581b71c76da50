package io.tailrace.testing.cockroach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Records;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class CockroachExclusionsIT {
  @ParameterizedTest
  @MethodSource("io.tailrace.testing.cockroach.Cockroach#all")
  void anExclusionFollowsItsObject(Cockroach server) throws SQLException {
    try (SourceDatabase source = new SourceDatabase(server);
        Pipeline pipeline = Pipeline.from(source.config())) {
      source.execute(
          "CREATE TABLE u (id INT8 PRIMARY KEY, pw STRING)",
          "CREATE TABLE vault (id INT8 PRIMARY KEY, v STRING)",
          "INSERT INTO u (id, pw) VALUES (1, 'hush')",
          "INSERT INTO vault (id, v) VALUES (1, 'hush')");
      assertThatThrownBy(pipeline.sourceSetting("columns.exclude", "public.u.pwd")::startSource)
          .hasMessageContaining("'public.u.pwd' in columns.exclude matches nothing");
      pipeline.sourceSetting("columns.exclude", "public.u.pw");
      pipeline.sourceSetting("tables.exclude", "public.vault").start();
      pipeline.awaitRows("SELECT * FROM u", List.of("1"));

      source.execute(
          "ALTER TABLE u RENAME COLUMN pw TO secret",
          "ALTER TABLE vault RENAME TO safe",
          "INSERT INTO u (id, secret) VALUES (2, 'hush')");
      pipeline.awaitRows("SELECT * FROM u ORDER BY 1", List.of("1", "2"));

      pipeline.haltSource();
      source.execute(
          "ALTER TABLE u RENAME TO members",
          "ALTER TABLE safe RENAME TO locker",
          "ALTER TABLE members ADD COLUMN pw STRING",
          "INSERT INTO members (id, secret, pw) VALUES (3, 'hush', 'hush')");
      pipeline.sourceSetting("resync.id", "1").startSource();
      pipeline.resumeSource();
      pipeline.awaitRows("SELECT * FROM members ORDER BY 1", List.of("1", "2", "3"));

      pipeline.haltSource();
      pipeline.sourceSetting("tables.exclude", "public.vault, public.members").startSource();
      source.execute(
          "DROP TABLE members",
          "CREATE TABLE later (id INT8 PRIMARY KEY)",
          "INSERT INTO later (id) VALUES (1)");
      pipeline.resumeSource();
      pipeline.awaitRows("SELECT * FROM later", List.of("1"));
      assertThat(pipeline.target().query("SELECT * FROM members")).hasSize(3);

      assertThat(Records.text(pipeline.topic())).doesNotContain("hush", "locker");
    }
  }
}
