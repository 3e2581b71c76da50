package io.tailrace.core.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class PoolTest {
  /** A row that is too large breaks only its table, so the task goes on, and so would the locks. */
  @Test
  void aConnectionOnWhichMemoryRanOutIsEnded() {
    List<String> ended = new ArrayList<>();
    Error error = new OutOfMemoryError("a large row");
    try (Pool<String> pool = new Pool<>(() -> "connection", ended::add)) {
      assertThatThrownBy(
              () ->
                  pool.run(
                      connection -> {
                        throw error;
                      }))
          .isSameAs(error);
      assertThat(ended).containsExactly("connection");
    }
  }
}
