package io.tailrace.source.postgres;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import org.apache.kafka.connect.errors.ConnectException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BackgroundThreadsTest {
  @AutoClose private final TestDatabase database = TestServer.shared().createDatabase();

  @ParameterizedTest
  @ValueSource(strings = {"tailrace-catalog-%s", "%s-link"})
  void anErrorFailsTheTask(String thread) {
    try (Capture capture = new Capture(database, TappedSockets.setting(database))) {
      capture.start();

      TappedSockets.tap(
          thread.formatted(capture.slot()),
          text -> {
            throw new StackOverflowError("in the driver");
          });

      assertThatThrownBy(() -> capture.await("nothing"))
          .isInstanceOf(ConnectException.class)
          .hasRootCauseInstanceOf(StackOverflowError.class)
          .hasMessageContaining("in the driver");
    }
  }
}
