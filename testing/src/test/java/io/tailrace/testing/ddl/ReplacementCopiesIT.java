package io.tailrace.testing.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.Entry;
import io.tailrace.postgres.Queries;
import io.tailrace.testing.harness.Positions;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which commands get a table copied again, and what the others and the readers notice of it. */
class ReplacementCopiesIT {
  private static final int TABLES = 12;
  private static final int SEEDS = 8;

  @Test
  void justTheRewrittenTablesAreCopiedAndTheOthersKeepTheirRows() {
    try (DirectMirror mirror = new DirectMirror()) {
      for (int table = 0; table < TABLES; table++) {
        mirror.source.execute(
            """
            CREATE TABLE t%1$d (id int PRIMARY KEY, n int, spare int);
            INSERT INTO t%1$d SELECT i, i, i FROM generate_series(1, 20) i"""
                .formatted(table));
      }
      mirror.start().awaitEqual();

      for (int seed = 1; seed <= SEEDS; seed++) {
        int before = mirror.copies().size();
        Set<String> rewritten = new HashSet<>();
        mirror.source.execute(migration(new Random(seed), seed, rewritten));
        mirror.awaitEqual();

        assertThat(mirror.copies().stream().skip(before))
            .as("the copies of seed %d", seed)
            .hasSameElementsAs(rewritten);
      }
    }
  }

  /** One transaction in which every table gets rows, loses a column and has its keys changed. */
  private static String migration(Random random, int round, Set<String> rewritten) {
    List<String> commands = new ArrayList<>();
    for (int i = 0; i < TABLES; i++) {
      String table = "t" + i;
      commands.add("INSERT INTO %s (id, n) VALUES (%d, 0)".formatted(table, round * 1_000_000));
      commands.add(
          """
          ALTER TABLE %1$s DROP spare; UPDATE %1$s SET id = id + 100;
          ALTER TABLE %1$s ADD spare int DEFAULT %2$d"""
              .formatted(table, round));
      if (i == round || random.nextBoolean()) {
        rewritten.add(table);
        commands.add("ALTER TABLE " + table + " ALTER n TYPE int USING n + 1");
      }
    }
    Collections.shuffle(commands, random);
    return String.join(";", commands);
  }

  /** While a table is copied, its rows do not agree with those of the others. */
  @Test
  void anOffsetThatIsStoredLateCostsNoCopyOfWhatChangedSince() {
    try (DirectMirror mirror = new DirectMirror()) {
      mirror.source.execute("CREATE TABLE altered (id int PRIMARY KEY)");
      mirror.start().awaitEqual();
      Map<String, ?> old = mirror.offset();
      mirror.source.execute("ALTER TABLE altered ADD n int; CREATE TABLE added (id int)");
      String end = Positions.endOfWal(mirror.source);
      mirror.awaitEqual();
      mirror.await(() -> assertThat(Positions.isAcknowledged(mirror.source, end)).isTrue());
      List<String> copies = mirror.copies();

      mirror.stopSource();
      mirror.store(old);
      mirror.restartSource();
      mirror.source.execute("INSERT INTO altered VALUES (1, 1); INSERT INTO added VALUES (1)");

      mirror.awaitEqual();
      assertThat(mirror.copies()).isEqualTo(copies);
    }
  }

  @Test
  void aPlainWideningNeedsNoCopy() {
    try (DirectMirror mirror = new DirectMirror()) {
      mirror.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, code varchar(3), price numeric(5, 2))",
          "INSERT INTO t VALUES (1, 'abc', 1.25)");
      mirror.start().awaitEqual();

      mirror.source.execute(
          "ALTER TABLE t ALTER id TYPE bigint, ALTER code TYPE text, ALTER price TYPE numeric(9, 3)",
          "INSERT INTO t VALUES (5000000000, 'longer', 123456.789)");
      mirror.awaitEqual();

      assertThat(mirror.copies()).containsOnlyOnce("t");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aWriterThatAChangeOfTypeOvertakesHasJustItsTablesCopied(boolean restart)
      throws SQLException {
    try (DirectMirror mirror = new DirectMirror();
        Connection writer = mirror.source.connect()) {
      mirror.source.execute(
          """
          CREATE TYPE side AS ENUM ('left', 'right'); CREATE TYPE pair AS (a text, b text);
          CREATE TYPE size AS ENUM ('small');
          CREATE TABLE swapped (v side); CREATE TABLE reshaped (v pair[]);
          CREATE TABLE idle (v side); CREATE TABLE extended (v size)""");
      mirror.start().awaitEqual();
      int before = mirror.copies().size();

      writer.setAutoCommit(false);
      Queries.execute(
          writer,
          """
          INSERT INTO swapped VALUES ('left'); INSERT INTO reshaped VALUES ('{"(a,b)"}');
          INSERT INTO extended VALUES ('small')""");
      mirror.source.execute(
          "ALTER TYPE side RENAME VALUE 'left' TO 'spare'",
          "ALTER TYPE side RENAME VALUE 'right' TO 'left'",
          "ALTER TYPE pair DROP ATTRIBUTE b, ADD ATTRIBUTE c text",
          "ALTER TYPE size ADD VALUE 'large'",
          "INSERT INTO idle VALUES ('spare')");
      if (restart) {
        mirror.awaitStream();
        mirror.restartSource();
      }
      writer.commit();
      mirror.awaitEqual();

      assertThat(mirror.copies().stream().skip(before))
          .containsExactlyInAnyOrder("swapped", "reshaped");
    }
  }

  @Test
  void aColumnThatNoLongerReadsAnExcludedOneArrivesWithItsValues() {
    try (DirectMirror mirror = new DirectMirror()) {
      mirror.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, born int, decade int GENERATED ALWAYS AS (born / 10) STORED)",
          "INSERT INTO t VALUES (1, 1984)");
      mirror.sourceSetting("columns.exclude", "public.t.born").start().awaitRows("TABLE t", "1");

      mirror.source.execute("ALTER TABLE t ALTER decade DROP EXPRESSION");

      mirror.awaitRows("TABLE t", "1|198");
    }
  }

  @Test
  void readersKeepTheOldRowsWhileOtherTablesFlow() throws SQLException {
    String sum = "SELECT count(*) || ' ' || sum(n) FROM big";
    try (DirectMirror mirror = new DirectMirror();
        Connection blocker = mirror.source.connect();
        Connection reader = mirror.target.connect()) {
      mirror.source.execute(BigTable.create("big"), "CREATE TABLE small (id int PRIMARY KEY)");
      mirror.start().awaitEqual();
      String old = mirror.target.queryOne(sum);
      int loaded = mirror.entries(Entry.SnapshotRows.class).size();
      reader.setAutoCommit(false);
      reader.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
      Queries.execute(reader, "TABLE small");

      mirror.source.execute("ALTER TABLE big ALTER n TYPE int USING n * 2");
      mirror.await(
          () -> assertThat(mirror.entries(Entry.SnapshotRows.class)).hasSizeGreaterThan(loaded));
      blocker.setAutoCommit(false);
      Queries.execute(blocker, "LOCK big");
      mirror.source.execute("INSERT INTO small VALUES (1)");
      mirror.awaitRows("TABLE small", "1");

      assertThat(mirror.target.queryOne(sum)).isEqualTo(old);

      blocker.rollback();
      mirror.awaitEqual();

      assertThat(mirror.target.queryOne(sum)).isNotEqualTo(old);
      assertThat(Queries.texts(reader, sum)).containsExactly(old);
    }
  }
}
