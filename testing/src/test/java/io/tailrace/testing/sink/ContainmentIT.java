package io.tailrace.testing.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Pipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ContainmentIT {
  @Test
  void whatTheTargetRefusesStopsTheTaskOrIsSetAsideAndReportedOnce() {
    try (Pipeline pipeline = Pipeline.postgres()) {
      TestDatabase source = pipeline.source();
      TestDatabase target = pipeline.target();
      source.execute(
          "CREATE TABLE orders (id int PRIMARY KEY, code int)",
          "CREATE TABLE visits (page text)",
          "INSERT INTO orders VALUES (1, 1), (2, 2)");
      pipeline.start().awaitEqual();
      target.execute(
          "DELETE FROM orders WHERE id = 2",
          "INSERT INTO orders VALUES (99, 1)",
          "CREATE SEQUENCE tries",
          """
          CREATE FUNCTION hiccup() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
            IF nextval('public.tries') = 1 THEN RAISE serialization_failure; END IF;
            RETURN NULL;
          END$$""",
          "CREATE CONSTRAINT TRIGGER hiccup AFTER INSERT ON visits INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION hiccup()",
          "ALTER TABLE visits ENABLE ALWAYS TRIGGER hiccup");

      source.execute("UPDATE orders SET code = 20 WHERE id = 2; INSERT INTO visits VALUES ('a')");
      assertThat(pipeline.awaitFailure(pipeline.sinkName()))
          .contains("update of (id)=(2) in table public.orders", "no such row", "put them right");

      pipeline.sinkSetting("on.row.error", "quarantine").startSink();
      Pipeline.patiently().until(() -> !target.query("TABLE visits").isEmpty());
      Pipeline.patiently().untilAsserted(pipeline::assertNoFailure);
      source.execute("CREATE UNIQUE INDEX codes ON orders (code); INSERT INTO visits VALUES ('b')");
      pipeline.awaitRows("TABLE visits ORDER BY 1", List.of("a", "b"));

      assertThat(target.queryOne("SELECT last_value FROM tries")).as("one retry").isEqualTo("3");
      assertThat(target.query("SELECT operation, sqlstate FROM tailrace.dead_letters ORDER BY id"))
          .containsExactly("update|P0002", "ddl|23505");
      pipeline.awaitAsserted(
          () ->
              assertThat(losses(pipeline))
                  .satisfiesExactly(
                      row -> assertThat(row).contains("table public.orders", "no such row"),
                      ddl -> assertThat(ddl).contains("codes", "could not create unique index")));
    }
  }

  private static List<String> losses(Pipeline pipeline) throws IOException {
    try (Stream<String> lines = Files.lines(pipeline.worker().process().log())) {
      return lines
          .filter(line -> line.contains("DATALOSS") && line.contains(pipeline.topic() + " "))
          .toList();
    }
  }
}
