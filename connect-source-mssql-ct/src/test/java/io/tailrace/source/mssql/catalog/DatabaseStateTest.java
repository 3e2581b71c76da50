package io.tailrace.source.mssql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DatabaseStateTest {
  @ParameterizedTest
  @CsvSource({
    "P2D,true,PT5M",
    "PT10M,true,PT2M30S",
    "PT1M,true,PT15S",
    "PT0S,true,PT5S",
    "PT1M,false,PT5M",
    ",false,PT15S"
  })
  void spacesHeartbeatsByTheRetention(
      @Nullable Duration retention, boolean cleanup, Duration expected) {
    DatabaseState state =
        new DatabaseState(
            "d", "u", OptionalLong.of(0), false, true, Optional.ofNullable(retention), cleanup);
    assertThat(state.heartbeatInterval()).isEqualTo(expected);
  }
}
