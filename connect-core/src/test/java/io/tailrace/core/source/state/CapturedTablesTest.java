package io.tailrace.core.source.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Optional;
import org.junit.jupiter.api.Test;

class CapturedTablesTest {
  @Test
  void oneTableMoreThanAnOffsetCanListIsRefused() {
    CapturedTables tables = new CapturedTables(fingerprint -> Optional.empty());
    for (int id = 0; id < CapturedTables.MOST; id++) {
      tables.markStreaming(Integer.toString(id), "f");
    }
    tables.markStreaming("0", "altered");

    assertThat(tables.streamingTables()).hasSize(20_000);
    assertThatThrownBy(() -> tables.markStreaming("another", "f"))
        .hasMessageContainingAll("20000 tables", "tables.include");
  }
}
