package io.tailrace.testing.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testing.harness.Catalogs;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Rows that break the source's own constraints arrive; the target's drift is no such case. */
class BrokenRulesIT {
  private static final String UNCHECKED = "SET session_replication_role = replica; ";
  private static final String UNVALIDATED =
      "SELECT conname FROM pg_constraint WHERE NOT convalidated AND conparentid = 0 AND conislocal";

  private final DirectMirror mirror = new DirectMirror().sinkSetting("ddl.mode", "all");

  @AfterEach
  void close() {
    mirror.close();
  }

  @Test
  void rowsArriveAndWhatTheyBreakIsListedUntilACopyFindsThemSound() {
    mirror.source.execute(
        """
        CREATE FUNCTION fits(n int) RETURNS bool IMMUTABLE RETURN true;
        CREATE FUNCTION bucket(n int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN n; END';
        CREATE FUNCTION here(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
          AS $$ BEGIN RETURN n < 5 OR current_setting('app.open')::bool; END $$;
        CREATE DOMAIN fitting AS int CHECK (fits(VALUE)); CREATE DOMAIN given AS int NOT NULL;
        CREATE TABLE team (id int PRIMARY KEY);
        CREATE TABLE player (id int PRIMARY KEY, team int REFERENCES team, n int CHECK (fits(n)), d fitting);
        CREATE UNIQUE INDEX by_bucket ON player (bucket(id));
        CREATE TABLE league (id int PRIMARY KEY) PARTITION BY LIST (id);
        CREATE TABLE league_all PARTITION OF league DEFAULT;
        CREATE TABLE game (id int PRIMARY KEY CHECK (fits(id)), league int REFERENCES league) PARTITION BY LIST (id);
        CREATE TABLE game_1 PARTITION OF game FOR VALUES IN (1); CREATE TABLE game_2 PARTITION OF game FOR VALUES IN (2);
        CREATE TABLE visit (id int PRIMARY KEY CHECK (here(id)), n int CHECK (here(n)) CHECK (n > 0), g given,
          m int CHECK (here(m)));
        CREATE TABLE cup (id int CONSTRAINT fit CHECK (fits(id)), team int CONSTRAINT fk REFERENCES team) PARTITION BY LIST (id);
        CREATE TABLE final (id int CONSTRAINT fit CHECK (fits(id)), team int CONSTRAINT fk REFERENCES team);
        CREATE TABLE audit (n int);
        CREATE FUNCTION audited(n int) RETURNS bool LANGUAGE sql AS 'INSERT INTO audit VALUES (n) RETURNING true';
        CREATE TABLE watched (n int PRIMARY KEY CHECK (audited(n)))""",
        UNCHECKED
            + "INSERT INTO player VALUES (1, 404, 1, 1), (2, NULL, 2, 2); INSERT INTO game VALUES (1, 404), (2, NULL)",
        "INSERT INTO final VALUES (1, 404)",
        """
        CREATE OR REPLACE FUNCTION fits(n int) RETURNS bool IMMUTABLE RETURN n <> 1;
        CREATE OR REPLACE FUNCTION bucket(n int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN 0; END'""");
    List<String> listed =
        new ArrayList<>(
            List.of(
                "player.player_team_fkey",
                "player.player_n_check",
                "player.by_bucket",
                "fitting.fitting_check",
                "game.game_id_check",
                "game.game_league_fkey",
                "cup.fit",
                "cup.fk",
                "watched.watched_n_check"));
    mirror.start().awaitEqual();
    mirror.source.execute("ALTER TABLE cup ATTACH PARTITION final DEFAULT");
    awaitListed(listed);
    mirror.source.execute("ALTER TABLE cup DETACH PARTITION final");
    listed.replaceAll(name -> name.replace("cup.", "final."));
    awaitListed(listed);
    assertThat(mirror.target.query(UNVALIDATED))
        .contains("player_team_fkey", "player_n_check", "game_id_check");

    mirror.source.execute(
        UNCHECKED
            + """
            SET app.open = true; INSERT INTO visit VALUES (1, 1, 1, 1), (7, 7, 1, 1);
            INSERT INTO visit VALUES (2, 1, (SELECT g FROM visit WHERE false), 1);
            INSERT INTO watched VALUES (1); UPDATE player SET team = 405 WHERE id = 2""");
    listed.addAll(List.of("visit.visit_id_check", "visit.visit_n_check", "given"));
    mirror.awaitEqual();
    awaitListed(listed);

    mirror.source.execute(
        """
        CREATE OR REPLACE FUNCTION bucket(n int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN n; END';
        DROP TABLE game, cup, final, visit, watched; DROP DOMAIN given; UPDATE player SET team = NULL, n = 3, d = 3""",
        "ALTER TABLE player ADD token uuid DEFAULT gen_random_uuid()");
    mirror.awaitEqual();
    awaitListed(List.of());
    mirror.await(() -> Catalogs.assertEqual(mirror.source, mirror.target, "all"));

    mirror.source.execute(
        "CREATE OR REPLACE FUNCTION fits(n int) RETURNS bool IMMUTABLE RETURN n <> 3",
        "ALTER TABLE player ADD other uuid DEFAULT gen_random_uuid()",
        "ALTER TABLE player ADD CONSTRAINT late FOREIGN KEY (n) REFERENCES team NOT VALID",
        "UPDATE pg_constraint SET convalidated = true WHERE conname = 'late'");
    listed =
        new ArrayList<>(List.of("player.player_n_check", "fitting.fitting_check", "player.late"));
    if (mirror
        .source
        .queryOne("SELECT current_setting('server_version_num')::int >= 180000")
        .equals("t")) {
      mirror.source.execute(
          """
          ALTER TABLE player ADD CONSTRAINT placed NOT NULL team NOT VALID,
            ADD CHECK (n < 0) NOT ENFORCED, ADD FOREIGN KEY (id) REFERENCES team NOT ENFORCED;
          INSERT INTO team VALUES (4); INSERT INTO player VALUES (9, 4, 4, 4)""");
      listed.add("player.placed");
    }
    mirror.awaitEqual();
    awaitListed(listed);
  }

  @Test
  void rowsThatAReplacedFunctionPutsInAnotherPartitionBreakOnlyTheirTable() {
    String function =
        "CREATE OR REPLACE FUNCTION shard(n int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN %s; END'";
    mirror.source.execute(
        function.formatted("n"),
        """
        CREATE TABLE t (n int) PARTITION BY LIST (shard(n)); CREATE TABLE t_1 PARTITION OF t FOR VALUES IN (1);
        CREATE TABLE t_rest PARTITION OF t DEFAULT; INSERT INTO t VALUES (1), (5)""",
        function.formatted("n + 1"));
    mirror
        .start()
        .await(
            () ->
                assertThat(
                        mirror.target.query(
                            "SELECT cause FROM tailrace.table_status WHERE state = 'broken'"))
                    .isNotEmpty()
                    .allMatch(cause -> cause.contains("UPDATE of the whole table")));
    mirror.awaitStream();

    mirror.source.execute("UPDATE t SET n = n");
    mirror.resync("public.t");
    mirror.awaitEqual();
  }

  @Test
  void aNewCheckThatHoldsOnlyUnderItsSessionsSettingsStopsNothing() {
    mirror.source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, \"Bytes\" bytea, f float8); INSERT INTO t VALUES (1, 'a', 1 / 3.0)");
    mirror.start().awaitEqual();
    mirror.source.execute(
        "SET bytea_output = escape; SET extra_float_digits = -10",
        "ALTER TABLE t ADD CONSTRAINT plain CHECK (\"Bytes\"::text = 'a'), ADD CONSTRAINT short CHECK (length(f::text) < 9)",
        "INSERT INTO t VALUES (2, 'a', 2 / 3.0)");
    mirror.awaitEqual();
    awaitListed(List.of("t.plain", "t.short"));
  }

  @Test
  void driftAndTheUsersOwnConstraintsStopTheTask() {
    mirror.source.execute(
        """
        CREATE FUNCTION fits(n int) RETURNS bool IMMUTABLE RETURN n > 0;
        CREATE TABLE team (id int PRIMARY KEY); INSERT INTO team VALUES (1);
        CREATE TABLE player (id int PRIMARY KEY CHECK (fits(id)), team int CHECK (team < 900));
        INSERT INTO player VALUES (1, 1)""");
    mirror.target.execute("CREATE TABLE player (id int PRIMARY KEY, team int CHECK (team < 5))");
    mirror.start().awaitEqual();

    mirror.target.execute("DELETE FROM team");
    mirror.source.execute("ALTER TABLE player ADD FOREIGN KEY (team) REFERENCES team");
    assertThat(mirror.awaitFailure()).contains("player_team_fkey", "Correct the target's rows");
    mirror.target.execute("INSERT INTO team VALUES (1)");
    mirror.restartSink();

    mirror.source.execute("INSERT INTO team VALUES (7); INSERT INTO player VALUES (2, 7)");
    assertThat(mirror.awaitFailure()).contains("player_team_check", "Change the type, constraint");
    mirror.target.execute("ALTER TABLE player DROP CONSTRAINT player_team_check");
    mirror.restartSink();

    mirror.awaitEqual();
    awaitListed(List.of());
  }

  private void awaitListed(List<String> names) {
    mirror.await(
        () ->
            assertThat(mirror.target.query("SELECT substr(name, 8) FROM tailrace.left_out"))
                .as("%s", mirror.target.query("SELECT name, reason FROM tailrace.left_out"))
                .containsExactlyInAnyOrderElementsOf(names));
  }
}
