package io.tailrace.testing.debezium;

import static io.tailrace.testing.debezium.Events.ROWS;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testing.harness.Connectors;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Records;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Events go only into tables that are theirs. */
class EventOwnersIT {
  private final Events shop = Events.create("shop");

  @Test
  void twoDatabasesShareATableOnlyIfRoutedThere() {
    Events crm = Events.create("crm");
    try (Pipeline pipeline = shop.pipeline()) {
      shop.insert(1);
      pipeline.startSink();
      pipeline.awaitRows(ROWS, List.of("1|shop"));
      Connectors.delete(pipeline.connect(), pipeline.sinkName());

      crm.insert(2);
      pipeline.sinkSetting("topics", crm.topic()).startSink();
      assertThat(pipeline.awaitFailure(pipeline.sinkName()))
          .contains(shop.topic(), crm.topic(), "RegexRouter");
      assertThat(pipeline.target().query(ROWS)).containsExactly("1|shop");

      pipeline
          .sinkSetting("transforms", "merge")
          .sinkSetting("transforms.merge.type", "org.apache.kafka.connect.transforms.RegexRouter")
          .sinkSetting("transforms.merge.regex", ".*\\.(.*)")
          .sinkSetting("transforms.merge.replacement", "$1");
      mend(pipeline, "1|shop", "2|crm");
    }
  }

  @Test
  void theTargetsOwnRowsAreTakenOverOnlyWithConsent() {
    try (Pipeline pipeline = shop.pipeline()) {
      pipeline.target().execute("INSERT INTO orders VALUES (1, 'own'), (2, 'own')");
      shop.insert(1);
      pipeline.startSink();
      assertThat(pipeline.awaitFailure(pipeline.sinkName()))
          .contains("public.orders", shop.topic(), "on.existing.rows=replace");
      assertThat(pipeline.target().query(ROWS)).containsExactly("1|own", "2|own");

      mend(pipeline.sinkSetting("on.existing.rows", "replace"), "1|shop", "2|own");
      shop.truncate();
      pipeline.awaitRows(ROWS, List.of());
    }
  }

  @Test
  void aLogAndATopicOfEventsNeverShareATable() {
    try (Pipeline pipeline = shop.pipeline()) {
      shop.insert(1);
      pipeline.startSink();
      pipeline.awaitRows(ROWS, List.of("1|shop"));

      pipeline.source().execute(Events.TABLE, "INSERT INTO orders VALUES (2, 'log')");
      Records.CONVERTER.forEach(pipeline::sourceSetting);
      pipeline.sinkSetting("topics", shop.topic() + ',' + pipeline.topic()).start();
      assertThat(pipeline.awaitFailure(pipeline.sinkName()))
          .contains(shop.topic(), pipeline.topic(), "on.existing.rows=replace");
      assertThat(pipeline.target().query(ROWS)).containsExactly("1|shop");

      mend(pipeline.sinkSetting("on.existing.rows", "replace"), "2|log");
      shop.insert(2);
      assertThat(pipeline.awaitFailure(pipeline.sinkName()))
          .contains(shop.topic(), "the log " + pipeline.topic());
      assertThat(pipeline.target().query(ROWS)).containsExactly("2|log");
    }
  }

  private static void mend(Pipeline pipeline, String... rows) {
    pipeline.startSink();
    pipeline.awaitRecovery(pipeline.sinkName());
    pipeline.awaitRows(ROWS, List.of(rows));
  }
}
