package io.tailrace.source.postgres.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PostgresSettingsTest {
  @Test
  void prefixesThatASlotNameCannotSpellStillGetSlotsOfTheirOwn() {
    List<String> slots =
        Stream.of(
                "my_shop", "my-shop", "my.shop", "My_shop", "x".repeat(99) + 1, "x".repeat(99) + 2)
            .map(PostgresSettings::slotFor)
            .toList();

    assertThat(slots).doesNotHaveDuplicates().allMatch(slot -> slot.matches("[a-z0-9_]{1,63}"));
    // Existing connectors find their slots by these names.
    assertThat(slots).startsWith("tailrace_my_shop", "tailrace_my_shop_57319a77");
  }
}
