package io.tailrace.testing.cockroach;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.Position;
import io.tailrace.core.spool.Spool;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import io.tailrace.source.cockroach.catalog.ColumnType;
import io.tailrace.source.cockroach.config.CockroachSettings.ReaderKind;
import io.tailrace.source.cockroach.feed.FeedMessage;
import io.tailrace.source.cockroach.feed.FeedReader;
import io.tailrace.source.cockroach.feed.VersionWindow;
import io.tailrace.source.cockroach.row.RowDecoder;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * How many changes a second one thread takes from the socket to rows of PostgreSQL text. A real
 * PostgreSQL replays stored changefeed messages, so the figure says nothing about how fast
 * CockroachDB makes them. Kafka and the target take no part.
 *
 * <p>Arguments: the number of changes, and of runs after the warm-up.
 */
public final class ReaderBenchmark {

  private static final int CHANGES_PER_MARK = 10_000;

  /** The main benchmark's orders. Every second message is an update, which has the row twice. */
  private static final String MESSAGES =
      """
      CREATE TABLE messages AS
      SELECT 'shop.public.orders' AS topic, convert_to('[' || i || ']', 'UTF8') AS key,
        convert_to(jsonb_build_object('after', fields, 'before', CASE WHEN i % 2 = 0 THEN fields END,
          'updated', 1700000000000000000 + i || '.0000000000')::text, 'UTF8') AS value
      FROM generate_series(1::bigint, $changes) i, LATERAL jsonb_build_object(
        'id', i, 'account_id', i % 100000 + 1, 'ref', md5(i::text)::uuid,
        'status', (ARRAY['new', 'packed', 'shipped'])[i % 3 + 1], 'quantity', i % 9 + 1,
        'total', round(i % 99991 / 100.0, 2), 'paid', i % 2 = 0,
        'placed_at', to_char(timestamp '2025-01-01' + i * interval '1.001 s', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'),
        'note', md5('a' || i) || md5('b' || i),
        'attributes', jsonb_build_object('channel', 'web', 'rank', i % 1000)) fields""";

  private static final String COLUMNS =
      "id INT8;account_id INT8;ref UUID;status STRING;quantity INT4;total DECIMAL(12,2);paid BOOL;"
          + "placed_at TIMESTAMPTZ;note STRING;attributes JSONB";

  private ReaderBenchmark() {}

  public static void main(String[] arguments) throws IOException, SQLException {
    int changes = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 400_000;
    int runs = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 5;
    try (TestServer server = TestServer.start(Map.of("synchronize_seqscans", "off"))) {
      TestDatabase database = server.database("postgres");
      database.execute(MESSAGES.replace("$changes", String.valueOf(changes)), "VACUUM messages");
      System.out.printf(
          "Messages of %s bytes of JSON on average; %d runs after one to warm up%n",
          database.queryOne("SELECT avg(length(value))::int FROM messages"), runs);
      report(database, ReaderKind.PUSH, changes, runs);
      report(database, ReaderKind.PORTAL, Math.max(1, changes / 10), runs);
    }
  }

  private static void report(TestDatabase database, ReaderKind kind, int changes, int runs)
      throws SQLException {
    run(database, kind, changes);
    List<Double> rates = new ArrayList<>();
    for (int i = 0; i < runs; i++) {
      rates.add(run(database, kind, changes));
    }
    rates.sort(null);
    System.out.printf(
        Locale.ROOT,
        "%-6s median %,.0f changes/s (%,.0f to %,.0f), %,d changes a run%n",
        kind.name().toLowerCase(Locale.ROOT),
        rates.get(runs / 2),
        rates.get(0),
        rates.get(runs - 1),
        changes);
  }

  private static double run(TestDatabase database, ReaderKind kind, int changes)
      throws SQLException {
    RowDecoder decoder = new RowDecoder(orders());
    AtomicInteger decoded = new AtomicInteger();
    Connection connection = database.connect();
    try (Spool spool = new Spool(Path.of("target"), 1L << 30);
        VersionWindow window = new VersionWindow(Position.clock(0, 0), spool)) {
      FeedReader reader = FeedReader.of(kind, connection);
      long start = System.nanoTime();
      reader.start("SELECT * FROM messages LIMIT " + changes);
      for (int i = 1; i <= changes; i++) {
        FeedMessage.Version last = (FeedMessage.Version) FeedMessage.parse(reader.next());
        window.add(last);
        if (i % CHANGES_PER_MARK == 0 || i == changes) {
          window.cut(
              last.updated(),
              version -> {
                requireNonNull(decoder.fromFeed(version.row(), true));
                decoded.incrementAndGet();
              });
        }
      }
      double seconds = (System.nanoTime() - start) / 1e9;
      if (decoded.get() != changes) {
        throw new IllegalStateException(decoded + " of " + changes + " changes were decoded");
      }
      return changes / seconds;
    } finally {
      connection.abort(Runnable::run);
    }
  }

  private static CockroachTable orders() {
    List<CockroachTable.Column> columns = new ArrayList<>();
    for (String column : COLUMNS.split(";", -1)) {
      String[] parts = column.split(" ", 2);
      columns.add(
          new CockroachTable.Column(
              columns.size(), parts[0], ColumnType.of(parts[1]).orElseThrow()));
    }
    CockroachTable.IndexPart key = new CockroachTable.IndexPart(columns.get(0), false, false);
    return new CockroachTable("104", "public", "orders", columns, List.of(key), "1");
  }
}
