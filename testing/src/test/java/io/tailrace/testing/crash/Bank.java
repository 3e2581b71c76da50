package io.tailrace.testing.crash;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Scale;
import java.io.IOException;
import java.io.InputStream;
import java.sql.ResultSet;
import java.util.List;
import java.util.stream.Stream;

/** Tellers who move money about, and a migration that never ends: see {@code bank.sql}. */
final class Bank implements AutoCloseable {
  private static final int TELLERS = 4;
  private static final String OPERATE = "SELECT operate()";
  private static final String PAUSE = "SELECT pg_sleep(%d / 1000.0)".formatted(Scale.of(20, 3));
  private static final String TOTAL =
      "SELECT (SELECT sum(balance) FROM account) + (SELECT coalesce(sum(amount), 0) FROM cheque)";

  private final long total;
  private final List<Client> tellers;
  private final Client migration;

  Bank(TestDatabase source) throws IOException {
    try (InputStream script = Bank.class.getResourceAsStream("/crash/bank.sql")) {
      source.execute(new String(script.readAllBytes(), UTF_8));
    }
    total = Long.parseLong(source.queryOne(TOTAL));
    tellers = Stream.generate(() -> repeat(source, OPERATE, PAUSE)).limit(TELLERS).toList();
    migration = repeat(source, "SELECT migrate()", "SELECT pg_sleep(2)");
  }

  private static Client repeat(TestDatabase source, String work, String pause) {
    return new Client(
        source,
        statement -> {
          statement.execute(pause);
          statement.execute(work);
        });
  }

  /** A reader of the copy that fails if it ever sees another total. */
  Client audit(TestDatabase target) {
    return new Client(
        target,
        statement -> {
          ResultSet seen = statement.executeQuery(TOTAL);
          seen.next();
          assertThat(seen.getLong(1)).as("the total on the target").isEqualTo(total);
          statement.execute("SELECT pg_sleep(0.03)");
        });
  }

  long operations() {
    return tellers.stream().mapToLong(Client::done).sum();
  }

  long migrations() {
    return migration.done();
  }

  @Override
  public void close() {
    try (migration) {
      tellers.forEach(Client::close);
    }
  }
}
