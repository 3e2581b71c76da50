package io.tailrace.core.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.spool.Spool;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TablesTest {
  @Test
  void oneTableMoreThanAnOffsetCanListIsRefused(@TempDir Path folder) {
    try (Spool spool = new Spool(folder, 0)) {
      Tables tables = new Tables(spool, fingerprint -> Optional.empty());
      for (int id = 0; id < Tables.MOST; id++) {
        tables.finish(Integer.toString(id), "f");
      }
      tables.finish("0", "altered");

      assertThat(tables.finished()).hasSize(20_000);
      assertThatThrownBy(() -> tables.finish("another", "f"))
          .hasMessageContainingAll("20000 tables", "tables.include");
    }
  }
}
