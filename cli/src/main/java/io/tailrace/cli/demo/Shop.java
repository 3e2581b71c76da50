package io.tailrace.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.cli.control.Deadline;
import io.tailrace.cli.control.Polling;
import io.tailrace.postgres.Queries;
import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

/** The sample application: it fills its database, makes sales and runs a migration. */
final class Shop {
  private static final Duration BETWEEN_SALES = Duration.ofMillis(3);

  private final Connection connection;
  private final String sale;
  private long sales;

  Shop(Connection connection) throws IOException, SQLException {
    this.connection = connection;
    this.sale = script("sale.sql");
    execute(script("shop.sql"));
  }

  /** Makes sales, each a transaction over three tables, for this long. */
  void trade(Duration duration) throws SQLException {
    for (Deadline end = Deadline.after(duration); !end.hasPassed(); sales++) {
      execute(sale);
      Polling.pause(BETWEEN_SALES);
    }
  }

  long sales() {
    return sales;
  }

  /** The migration's commands, for {@link #execute}. */
  List<String> migration() throws IOException {
    return script("migration.sql").lines().toList();
  }

  void execute(String sql) throws SQLException {
    Queries.executeVerbatim(connection, sql);
  }

  private static String script(String name) throws IOException {
    try (InputStream in = Objects.requireNonNull(Shop.class.getResourceAsStream(name), name)) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
