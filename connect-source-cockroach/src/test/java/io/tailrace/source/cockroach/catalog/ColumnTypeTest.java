package io.tailrace.source.cockroach.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ColumnTypeTest {
  @ParameterizedTest
  @CsvSource({
    "sad glad, true",
    "sad glad calm, true",
    "blue glad, false",
    "glad sad, false",
    "blue sad glad, false",
    "sad happy glad, false"
  })
  void onlyLabelsAddedAtTheEndAreSureToLeaveRowsAlone(String labels, boolean keeps) {
    assertThat(mood(labels).keepsValuesOf(mood("sad glad"))).isEqualTo(keeps);
  }

  private static ColumnType mood(String labels) {
    return ColumnType.ofEnum("mood", List.of(labels.split(" ", -1)), false);
  }
}
