package io.tailrace.core.source.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.apache.kafka.connect.errors.ConnectException;
import org.junit.jupiter.api.Test;

class UnreadableTablesTest {
  @Test
  void keepsTheCauseWithTheWayBack() {
    UnreadableTables tables = new UnreadableTables(false);
    String cause = tables.add("1", "Correct the value.");
    assertThat(cause).isEqualTo("Correct the value; then run `tailrace resync` for the table.");
    assertThat(tables.causes()).isEqualTo(Map.of("1", cause));
  }

  @Test
  void stopsTheTaskWhereNoSinkWouldReportTheTable() {
    assertThatThrownBy(() -> new UnreadableTables(true).add("1", "Correct the value."))
        .isInstanceOf(ConnectException.class)
        .hasMessageStartingWith("Correct the value");
  }
}
