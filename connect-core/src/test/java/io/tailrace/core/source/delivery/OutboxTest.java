package io.tailrace.core.source.delivery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;

class OutboxTest {
  @Test
  void holdsRecordsBackUntilKafkaHasTheEarlierOnes() throws InterruptedException {
    Outbox outbox = new Outbox(true);
    assertThat(pass(outbox)).hasSize(1);
    assertThat(pass(outbox)).hasSize(1);
    assertThat(pass(outbox)).isEmpty();

    outbox.delivered();

    assertThat(outbox.take(Duration.ZERO)).hasSize(1);
  }

  @Test
  void doesNotWaitForDeliveriesThatOnlyMoreRecordsCanBring() throws InterruptedException {
    Outbox outbox = new Outbox(false);
    for (int i = 0; i < 10; i++) {
      assertThat(pass(outbox)).hasSize(1);
    }
  }

  @Test
  void aBusySourceCannotPutOffTheFailureOfAnotherThread() {
    Outbox outbox = new Outbox(false);
    outbox.fail(new NoClassDefFoundError("first"));

    assertThatThrownBy(() -> pass(outbox)).isInstanceOf(CancellationException.class);
    outbox.fail(new CancellationException("second"));
    assertThatThrownBy(() -> outbox.take(Duration.ZERO)).hasRootCauseMessage("first");
  }

  private static List<SourceRecord> pass(Outbox outbox) throws InterruptedException {
    outbox.send(new SourceRecord(Map.of(), Map.of(), "topic", null, "value"), 1 << 20);
    return outbox.take(Duration.ZERO);
  }
}
