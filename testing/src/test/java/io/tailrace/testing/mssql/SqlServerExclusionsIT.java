package io.tailrace.testing.mssql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Records;
import java.util.List;
import org.junit.jupiter.api.Test;

class SqlServerExclusionsIT {
  @Test
  void anExclusionFollowsItsObject() {
    try (Mirror mirror = Mirror.of(SourceDatabase.create())) {
      SourceDatabase source = mirror.source();
      Pipeline pipeline = mirror.pipeline();
      source.createTracked("u", "id int PRIMARY KEY, pw varchar(9)");
      source.createTracked("vault", "id int PRIMARY KEY, v varchar(9)");
      source.execute(
          "INSERT INTO u (id, pw) VALUES (1, 'hush')",
          "INSERT INTO vault (id, v) VALUES (1, 'hush')");
      assertThatThrownBy(pipeline.sourceSetting("columns.exclude", "dbo.u.pwd")::startSource)
          .hasMessageContaining("'dbo.u.pwd' in columns.exclude matches nothing");
      pipeline.sourceSetting("columns.exclude", "dbo.u.pw");
      pipeline.sourceSetting("tables.exclude", "dbo.vault").start();
      pipeline.awaitRows("SELECT * FROM dbo.u", List.of("1"));

      source.execute(
          "EXEC sp_rename 'dbo.u.pw', 'secret', 'COLUMN'; EXEC sp_rename 'dbo.vault', 'safe'",
          "INSERT INTO u (id, secret) VALUES (2, 'hush')");
      pipeline.awaitRows("SELECT * FROM dbo.u ORDER BY 1", List.of("1", "2"));

      pipeline.haltSource();
      source.execute(
          "EXEC sp_rename 'dbo.u', 'members'; EXEC sp_rename 'dbo.safe', 'locker'",
          "ALTER TABLE members ADD pw varchar(9)",
          "INSERT INTO members (id, secret, pw) VALUES (3, 'hush', 'hush')");
      pipeline.sourceSetting("resync.id", "1").startSource();
      pipeline.resumeSource();
      pipeline.awaitRows("SELECT * FROM dbo.members ORDER BY 1", List.of("1", "2", "3"));

      assertThat(Records.text(pipeline.topic())).doesNotContain("hush", "locker");
    }
  }
}
