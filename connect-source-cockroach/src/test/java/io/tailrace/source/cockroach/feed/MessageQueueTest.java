package io.tailrace.source.cockroach.feed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.model.Position;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class MessageQueueTest {
  private final Error error = new OutOfMemoryError("a huge row");
  private final CompletableFuture<Thread> failing = new CompletableFuture<>();

  private final FeedReader oneRowThenAnError =
      new FeedReader() {
        private boolean sent;

        @Override
        public void start(String statement) {}

        @Override
        public RawRow next() {
          if (sent) {
            failing.complete(Thread.currentThread());
            throw error;
          }
          sent = true;
          return new RawRow(null, null, "{\"resolved\": \"5.0000000000\"}".getBytes(UTF_8));
        }
      };

  @Test
  @Timeout(60)
  void anErrorOnItsThreadFailsTheStreamAfterTheMessagesBeforeIt() throws Exception {
    Changefeed feed =
        new Changefeed(
            oneRowThenAnError, List.of("t"), Position.clock(1, 0), Duration.ofSeconds(1));
    try (MessageQueue queue = new MessageQueue(feed)) {
      failing.get().join();

      assertThat(queue.poll()).isEqualTo(new FeedMessage.Resolved(Position.clock(5, 0)));
      assertThatThrownBy(queue::poll).hasMessageContaining("a huge row").hasCause(error);
    }
  }
}
