package io.tailrace.testing.debezium;

import static io.tailrace.testing.debezium.EventPipelines.awaitEqual;
import static io.tailrace.testing.debezium.EventPipelines.awaitSame;
import static io.tailrace.testing.debezium.EventPipelines.createTopics;
import static io.tailrace.testing.debezium.EventPipelines.fromDebezium;
import static io.tailrace.testing.debezium.EventPipelines.jdbcSink;
import static io.tailrace.testing.debezium.EventPipelines.withoutSchemas;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.cli.local.Worker;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.source.postgres.PostgresSourceTask;
import io.tailrace.testing.harness.Connectors;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import io.tailrace.testing.source.LocalTask;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Both crossings with Debezium's own connectors, on one worker that has exactly-once enabled. */
class DebeziumIT {
  private static final String LARGE =
      "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 400) n)";
  private static final String TYPES =
      "SELECT attname, atttypid::regtype FROM pg_attribute WHERE attrelid = 'wide'::regclass";

  private static Worker worker;

  @BeforeAll
  static void startWorker() {
    worker =
        Servers.startWorker(
            Servers.withPlugins(Servers.WORKER, Servers.DEBEZIUM)
                .with("exactly.once.source.support", "enabled")
                .with("consumer.isolation.level", "read_committed")
                .with("consumer.metadata.max.age.ms", "500")
                .with("consumer.heartbeat.interval.ms", "200"));
  }

  @AfterAll
  static void stopWorker() {
    worker.close();
  }

  @Test
  void ourSourceFeedsDebeziumsSinkAndTransformations() {
    // That sink keeps a numeric without a precision in a double.
    WideTable wide =
        WideTable.COMMON
            .without("amount")
            .plus(
                """
            micros | timestamp | 2030-01-02 03:04:05.678901 | 1999-12-31 23:59:59.999999
            span | interval | 04:05:06 | 00:00:01
            """);
    try (Pipeline pipeline = Pipeline.postgres(worker)) {
      TestDatabase source = pipeline.source();
      source.execute(
          wide.create(),
          wide.fill(),
          "CREATE TABLE toast (id int PRIMARY KEY, n int, body text)",
          "ALTER TABLE toast REPLICA IDENTITY FULL",
          "INSERT INTO toast SELECT id, 0, " + LARGE + " FROM generate_series(1, 2) id");
      createTopics(pipeline, 3, "wide", "toast");
      Map<String, String> jdbc = jdbcSink(pipeline, "wide", "toast");
      jdbc.put("collection.name.format", "${source.table}");
      jdbc.forEach(pipeline::sinkSetting);
      pipeline.sourceSetting("output.format", "debezium").start();
      Map<String, String> flat = jdbcSink(pipeline, "toast");
      flat.putAll(
          Map.of(
              "transforms", "unwrap,route",
              "transforms.unwrap.type", "io.debezium.transforms.ExtractNewRecordState",
              "transforms.unwrap.add.fields", "op,table",
              "transforms.unwrap.delete.tombstone.handling.mode", "rewrite",
              "transforms.route.type", "org.apache.kafka.connect.transforms.RegexRouter",
              "transforms.route.regex", ".*\\.(.*)",
              "transforms.route.replacement", "flat_$1"));
      pipeline.connect().put("flat", flat);
      awaitEqual(pipeline, wide);

      source.execute(wide.change(), "UPDATE toast SET n = 1", "DELETE FROM toast WHERE id = 2");
      awaitEqual(pipeline, wide);
      awaitSame(pipeline, "SELECT id, n, md5(body) FROM toast ORDER BY id");
      pipeline.awaitRows(
          "SELECT id, n, length(body), __op, __table, __deleted FROM flat_toast ORDER BY id",
          List.of("1|1|12800|u|toast|false", "2|1|12800|d|toast|true"));
      assertThat(pipeline.target().query(TYPES))
          .contains(
              "day|date",
              "stamp|timestamp without time zone",
              "moment|timestamp with time zone",
              "ref|uuid",
              "doc|json",
              "price|numeric");
      Connectors.delete(pipeline.connect(), "flat");
    }
  }

  @Test
  void debeziumsSourceFeedsOurSinkThroughAReconnectAndARebalance() {
    WideTable wide =
        WideTable.COMMON.plus(
            """
            micros | timestamp | 2030-01-02 03:04:05.678901 | 0044-03-15 12:00:00 BC
            endless | timestamp | infinity | -infinity
            endless_day | date | infinity | -infinity
            endless_moment | timestamptz | infinity | -infinity
            zoned | timetz | 01:02:03.5+00 | 23:00:00+00
            span | interval | 04:05:06.000007 | -100:00:00
            bits | bit(10) | 0000000001 | 1000000000
            place | point | (1.5,-2) | (0,0)
            refs | uuid[] | {00000000-0000-0000-0000-000000000001} | {}
            """);
    try (Pipeline pipeline = fromDebezium(worker)) {
      TestDatabase source = pipeline.source();
      source.execute(
          wide.create(),
          wide.fill(),
          "CREATE TABLE toast (id int PRIMARY KEY, n int, a text, b bytea, c jsonb, d text[], e int[], f uuid[])",
          """
          INSERT INTO toast SELECT 1, 0, string_agg(m, ''), string_agg(m, '')::bytea, jsonb_agg(m),
            array_agg(m), array_agg(hashtext(m)), array_agg(m::uuid)
          FROM generate_series(1, 2000) n, md5(n::text) m""",
          "CREATE TABLE counts (id int PRIMARY KEY, n int)",
          "INSERT INTO counts SELECT id, 0 FROM generate_series(1, 200) id");
      createTopics(pipeline, 3, "wide", "toast", "counts");
      pipeline
          .sinkSetting("tasks.max", "2")
          .sinkSetting("on.row.error", "quarantine")
          .sinkSetting("errors.tolerance", "all")
          .sinkSetting("errors.deadletterqueue.topic.name", pipeline.topic() + "-dead")
          .sinkSetting("errors.deadletterqueue.topic.replication.factor", "1")
          .start();
      awaitEqual(pipeline, wide);
      assertThat(pipeline.target().query(TYPES))
          .contains("day|date", "span|interval", "ref|uuid", "price|numeric", "numbers|integer[]");

      source.execute(wide.change(), "UPDATE toast SET n = 1", "ALTER TABLE counts ADD more text");
      source.execute(
          "ALTER TABLE wide ADD five int DEFAULT 5, ADD word text NOT NULL DEFAULT 'it''s'",
          "UPDATE wide SET five = 6 WHERE id = 1");
      for (int round = 0; round < 10; round++) {
        source.execute("UPDATE counts SET n = n + 1, more = n", "DELETE FROM counts WHERE id = n");
        if (round == 2) {
          pipeline.target().terminateConnections();
        } else if (round == 5) {
          pipeline.sinkSetting("tasks.max", "3").startSink();
        }
      }
      awaitEqual(pipeline, wide);
      awaitSame(pipeline, "SELECT * FROM counts ORDER BY id");
      awaitSame(pipeline, "SELECT id, five, word FROM wide ORDER BY id");
      awaitSame(pipeline, "SELECT n, md5(ROW(a, b, c::jsonb, d, e, f)::text) FROM toast");

      pipeline.target().execute("ALTER TABLE counts ADD CHECK (n >= 0)");
      source.execute("INSERT INTO counts VALUES (1000, -1)");
      pipeline.awaitRows("SELECT key FROM tailrace.dead_letters", List.of("(id)=(1000)"));
      TopicPartition dead = new TopicPartition(pipeline.topic() + "-dead", 0);
      pipeline.await("the dead letter queue has the record", () -> Offsets.end(dead) == 1);
      pipeline.awaitAsserted(
          () ->
              assertThat(Offsets.committed(pipeline.sinkName()))
                  .containsExactlyInAnyOrderElementsOf(
                      pipeline
                          .target()
                          .query(
                              "SELECT topic, partition, next_offset FROM tailrace.event_offsets")));
      assertThat(pipeline.target().query("SELECT log FROM tailrace.status")).isEmpty();
    }
  }

  @Test
  void largeValuesThatDebeziumDoesNotSendAreNeverOverwritten() {
    List<String> blind = List.of("float8", "real", "numeric", "smallint", "timestamp", "boolean");
    try (Pipeline pipeline = fromDebezium(worker)) {
      TestDatabase source = pipeline.source();
      source.execute(
          "CREATE TABLE days (id int PRIMARY KEY, n int, v date[], w text[], small float8[])",
          "ALTER TABLE days ALTER v SET STORAGE EXTERNAL",
          """
          INSERT INTO days SELECT 1, 0, array_agg(date '2000-01-01' + n), array_agg(md5(n::text)), '{1}'
          FROM generate_series(1, 2000) n""");
      for (String type : blind) {
        source.execute(
            """
            CREATE TABLE of_%1$s (id int PRIMARY KEY, n int, v %1$s[]);
            ALTER TABLE of_%1$s ALTER v SET STORAGE EXTERNAL;
            INSERT INTO of_%1$s VALUES (1, 0, array_fill('%2$s'::%1$s, '{3000}'))"""
                .formatted(type, type.equals("timestamp") ? "2030-01-02" : "1"));
      }
      pipeline.start();
      awaitSame(pipeline, "SELECT n, md5(v::text), md5(w::text), small FROM days");
      source.execute("UPDATE days SET n = 1, w = NULL, small = NULL");
      awaitSame(pipeline, "SELECT n, md5(v::text), md5(w::text), small FROM days");

      String all =
          blind.stream()
              .map(type -> "SELECT n, cardinality(v) FROM of_" + type)
              .collect(Collectors.joining(" UNION ALL "));
      awaitSame(pipeline, all);
      List<String> before = source.query(all);
      blind.forEach(type -> source.execute("UPDATE of_" + type + " SET n = 1"));
      assertThat(pipeline.awaitFailure(pipeline.sinkName()))
          .contains("table public.of_", "column v", "REPLICA IDENTITY FULL");
      pipeline.sinkSetting("on.row.error", "quarantine").startSink();
      pipeline.awaitRecovery(pipeline.sinkName());
      source.execute("UPDATE of_real SET id = 2");
      pipeline.awaitRows(
          "SELECT count(*) FROM tailrace.dead_letters",
          List.of(Integer.toString(blind.size() + 1)));
      assertThat(pipeline.target().query(all)).containsAll(before);

      pipeline.target().execute("DELETE FROM of_real WHERE id = 1");
      for (String type : blind) {
        source.execute(
            "ALTER TABLE of_%1$s REPLICA IDENTITY FULL; UPDATE of_%1$s SET n = 2".formatted(type));
      }
      awaitSame(pipeline, all);
      source.execute("UPDATE of_real SET v = NULL");
      awaitSame(pipeline, all);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void debeziumsStructuresBecomeValues(boolean existing) {
    WideTable wide =
        WideTable.COMMON.plus(
            """
            micros | timestamp | 2030-01-02 03:04:05.678901 | 0044-03-15 12:00:00 BC
            endless | timestamp | infinity | -infinity
            endless_day | date | infinity | -infinity
            endless_moment | timestamptz | infinity | -infinity
            zoned | timetz | 01:02:03.5+05:30 | 23:00:00-01
            span | interval | 1 year 2 mons -3 days 04:05:06.000007 | -100:00:00.5
            days | date[] | {2030-01-02,NULL} | {}
            ring | circle | <(1.5,-2),3> | <(0,0),0>
            straight | line | {1,-1.5,0} | {0,1,2}
            frame | box | (3,4),(1,2.5) | (0,0),(0,0)
            segment | lseg | [(1,2),(3,4)] | [(0,0),(-1e-7,0)]
            route | path | [(1,2),(3,4),(5,6)] | ((1,2),(3,4),(1,2))
            area | polygon | ((0,0),(0,1),(1.5,1)) | ((1,1))
            """);
    try (Pipeline pipeline = fromDebezium(worker)) {
      pipeline.source().execute(wide.create(), wide.fill());
      if (existing) {
        pipeline.target().execute(wide.create());
      }
      createTopics(pipeline, 1, "wide");
      pipeline.sourceSetting("time.precision.mode", "structured").start();
      awaitEqual(pipeline, wide);
      pipeline.source().execute(wide.change());
      awaitEqual(pipeline, wide);
      assertThat(pipeline.target().query(TYPES))
          .contains("day|date", "span|interval", "days|date[]", "ring|circle", "straight|line");
    }
  }

  /** Debezium's other ways to send values. A double cannot hold the column {@code amount}. */
  @ParameterizedTest
  @CsvSource({
    "connect, double, numeric, hex, map, true",
    "isostring, string, string, base64, json, true",
    "nanoseconds, precise, numeric, bytes, json, true",
    "isostring, string, numeric, bytes, json, false"
  })
  void debeziumsModesFillAnExistingTable(
      String time, String decimal, String interval, String binary, String hstore, boolean schemas) {
    WideTable wide =
        (decimal.equals("double") ? WideTable.COMMON.without("amount") : WideTable.COMMON)
            .plus(
                """
            span | interval | 04:05:06.5 | -00:00:01
            pairs | hstore | a=>1,b=>NULL | "c d"=>e
            endless | timestamp | infinity | -infinity
            endless_day | date | infinity | -infinity
            cash | money | -12.34 | 0.01
            """);
    try (Pipeline pipeline = fromDebezium(worker)) {
      pipeline.source().execute("CREATE EXTENSION hstore", wide.create(), wide.fill());
      pipeline.target().execute("CREATE EXTENSION hstore", wide.create());
      createTopics(pipeline, 1, "wide");
      if (!schemas) {
        withoutSchemas(pipeline);
      }
      pipeline
          .sourceSetting("time.precision.mode", time)
          .sourceSetting("decimal.handling.mode", decimal)
          .sourceSetting("interval.handling.mode", interval)
          .sourceSetting("binary.handling.mode", binary)
          .sourceSetting("hstore.handling.mode", hstore)
          .sourceSetting("skipped.operations", "none")
          .start();
      awaitEqual(pipeline, wide);
      pipeline.source().execute("TRUNCATE wide", wide.fill(), wide.change());
      awaitEqual(pipeline, wide);
    }
  }

  /** In a table without a key, a row that was sent twice would be there twice. */
  @Test
  void aRestartInTheMiddleOfAUnitRepeatsNothing() {
    try (Pipeline pipeline = Pipeline.postgres(worker)) {
      pipeline.source().execute("CREATE TABLE t (n int)", "INSERT INTO t VALUES (0)");
      pipeline.target().execute("CREATE TABLE t (n int)");
      createTopics(pipeline, 1, "t");
      withoutSchemas(pipeline);
      pipeline
          .sourceSetting("output.format", "debezium")
          .sourceSetting("exactly.once.support", "required")
          .sourceSetting("transaction.boundary", "connector")
          .sinkSetting("topics", pipeline.topic() + ".public.t")
          .start();
      pipeline.awaitRows("SELECT count(*) FROM t", List.of("1"));

      TopicPartition topic = new TopicPartition(pipeline.topic() + ".public.t", 0);
      pipeline.source().execute("INSERT INTO t SELECT generate_series(1, 40000)");
      pipeline.await("the transaction is being sent", () -> Offsets.end(topic) > 100);
      pipeline.haltSource();
      pipeline.source().execute("INSERT INTO t VALUES (-1)");
      pipeline.resumeSource();
      pipeline.awaitRows("SELECT min(n) FROM t", List.of("-1"));
      assertThat(pipeline.target().queryOne("SELECT count(*) FROM t")).isEqualTo("40002");
    }
  }

  @Test
  void debeziumCanPassOverOurLogicalMessages() {
    try (Pipeline theirs = fromDebezium(worker)) {
      TestDatabase source = theirs.source();
      String messages = theirs.topic() + ".message";
      Servers.join(
          Servers.admin().createTopics(List.of(new NewTopic(messages, 1, (short) 1))).all());
      source.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)");
      theirs.sourceSetting("table.include.list", "public.t").start().awaitEqual();
      Map<String, String> settings = new HashMap<>(source.connectionConfig());
      settings.put("slot.name", source.name());
      try (LocalTask ours = new LocalTask(new PostgresSourceTask(), settings, null)) {
        ours.pollUntilCopied(1);
        source.execute("ALTER TABLE t ADD a int", "INSERT INTO t VALUES (2)");
        theirs.awaitEqual();
        theirs.haltSource();
        long sent = Offsets.end(new TopicPartition(messages, 0));
        assertThat(sent).isPositive();

        theirs.sourceSetting("message.prefix.exclude.list", "tailrace").startSource();
        theirs.resumeSource();
        source.execute("ALTER TABLE t ADD b int", "INSERT INTO t VALUES (3)");
        theirs.awaitEqual();
        assertThat(Offsets.end(new TopicPartition(messages, 0))).isEqualTo(sent);
      }
    }
  }

  /** The sink tells the formats apart by a record, and here none is coming. */
  @Test
  void aQuietLogIsStillReadAgainForAnEmptiedTarget() {
    try (Pipeline pipeline = Pipeline.postgres(worker)) {
      pipeline.source().execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)");
      pipeline.start().awaitEqual();
      pipeline.haltSource();
      // The last offset is the marker of the source's transaction.
      TopicPartition log = new TopicPartition(pipeline.topic(), 0);
      pipeline.awaitAsserted(
          () ->
              assertThat(Offsets.committed(pipeline.sinkName()))
                  .containsExactly(log.topic() + "|0|" + (Offsets.end(log) - 1)));
      pipeline.connect().stop(pipeline.sinkName());
      pipeline.target().execute("DROP TABLE t", "DROP SCHEMA tailrace CASCADE");
      pipeline.connect().resume(pipeline.sinkName());
      pipeline.awaitEqual();
    }
  }
}
