package io.tailrace.testing.cockroach;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Random writes and migrations on two mirrors, whose worker is killed under them. */
class CockroachCrashIT {
  /** Each round has a kill; {@code -Dcockroach.rounds} asks for more. */
  private static final int ROUNDS = Integer.getInteger("cockroach.rounds", 1);

  private static final String TABLES =
      "SELECT tablename FROM pg_tables WHERE schemaname = 'public'";
  private static final String TOTAL =
      "SELECT (SELECT sum(balance) FROM debit) + (SELECT sum(balance) FROM credit)";

  @Test
  void endsEqualAndShowsOnlyWholeTransactions() throws SQLException {
    try (Mirror first = new Mirror(Cockroach.all().get(0), Cockroach.seed());
        Mirror second = new Mirror(Cockroach.all().get(1), Cockroach.seed() + 1)) {
      List<Mirror> mirrors = List.of(first, second);
      for (Mirror mirror : mirrors) {
        mirror.awaitEqual();
        mirror.transferUnderAReader();
      }
      for (int round = 0; round < ROUNDS; round++) {
        migrate(mirrors);
        Servers.worker().process().kill();
        migrate(mirrors);
        Servers.worker();
        for (Mirror mirror : mirrors) {
          mirror.awaitEqual();
        }
      }
    }
  }

  private static void migrate(List<Mirror> mirrors) throws SQLException {
    for (int step = 1; step <= 600; step++) {
      for (Mirror mirror : mirrors) {
        mirror.work.write();
        if (step % 200 == 150) {
          mirror.work.alterTables();
        } else if (step % 100 == 0) {
          mirror.work.alterColumns();
        }
      }
    }
  }

  private static final class Mirror implements AutoCloseable {
    final SourceDatabase source;
    final RandomWork work;
    final Pipeline pipeline;
    private List<String> lastEqual = List.of();
    private int createdByThen;

    Mirror(Cockroach server, long seed) throws SQLException {
      source = new SourceDatabase(server);
      work = new RandomWork(source, seed);
      pipeline = Pipeline.from(source.config()).sourceSetting("copy.page.rows", "7").start();
    }

    /** Goes on until the reader has seen many states. The accounts are never copied meanwhile. */
    void transferUnderAReader() throws SQLException {
      try (Connection target = pipeline.target().connect();
          Statement reader = target.createStatement()) {
        Set<String> states = new HashSet<>();
        pipeline.await(
            "the reader sees ten states",
            () -> {
              for (int i = 0; i < 30; i++) {
                work.write();
                try (ResultSet row =
                    reader.executeQuery(TOTAL + ", (SELECT sum(balance) FROM debit)")) {
                  row.next();
                  assertThat(row.getString(1)).as("the total of all balances").isEqualTo("0");
                  states.add(row.getString(2));
                }
              }
              work.alterColumns();
              return states.size() >= 10;
            });
      }
    }

    /**
     * A table that came after the stored offset and went while the worker was down may stay, also
     * if it took an older table's name.
     */
    void awaitEqual() throws SQLException {
      source.awaitSameTables(pipeline, work.tables().toArray(String[]::new));
      List<String> created = work.created();
      Set<String> gone = new HashSet<>(lastEqual);
      gone.removeAll(work.tables());
      gone.removeAll(created.subList(createdByThen, created.size()));
      pipeline.awaitAsserted(
          () -> assertThat(pipeline.target().query(TABLES)).noneMatch(gone::contains));
      lastEqual = work.tables();
      createdByThen = created.size();
    }

    @Override
    public void close() throws SQLException {
      pipeline.close();
      source.close();
    }
  }
}
