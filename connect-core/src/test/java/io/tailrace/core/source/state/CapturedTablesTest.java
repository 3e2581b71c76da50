package io.tailrace.core.source.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.spool.Spool;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CapturedTablesTest {
  @Test
  void oneTableMoreThanAnOffsetCanListIsRefused(@TempDir Path folder) {
    try (Spool spool = new Spool(folder, 0)) {
      CapturedTables tables = new CapturedTables(spool, fingerprint -> Optional.empty());
      for (int id = 0; id < CapturedTables.MOST; id++) {
        tables.markStreaming(Integer.toString(id), "f");
      }
      tables.markStreaming("0", "altered");

      assertThat(tables.streamingTables()).hasSize(20_000);
      assertThatThrownBy(() -> tables.markStreaming("another", "f"))
          .hasMessageContainingAll("20000 tables", "tables.include");
    }
  }
}
