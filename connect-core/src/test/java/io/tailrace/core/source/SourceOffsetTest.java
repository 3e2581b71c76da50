package io.tailrace.core.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.log.ChunkId;
import io.tailrace.core.log.SnapshotOffset;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SourceOffsetTest {
  private static final SourceOffset OFFSET =
      new SourceOffset(
          "e1",
          "7001:1",
          Position.parse("16/B374D848"),
          Map.of("16385", "a1", "16390", "b2"),
          Map.of(),
          true,
          Map.of("ledger", "16/A0000000"));

  /** As release 0.1.0 stored it. Never edit this; a new format gets a sample of its own. */
  private static final Map<String, Object> FORMAT_1 =
      Map.of(
          "format", 1L,
          "position", "16/B374D848",
          "lineage", "7001:1",
          "epoch", "e1",
          "seal", "NcD2TXwpOcA",
          "retain", "16/B0000000",
          "finished", "16385=a1 16390=b2",
          "note.ledger", "16/A0000000");

  @Test
  void formatOneIsReadAndCanBePutBack() {
    assertThat(SourceOffset.fromMap(FORMAT_1)).isEqualTo(OFFSET);
    assertThat(SourceOffset.fromMap(OFFSET.toMap())).isEqualTo(OFFSET);
    assertThat(SourceOffset.partition("shop")).isEqualTo(Map.of("log", "shop"));
    assertThat(OFFSET.seal()).isEqualTo(FORMAT_1.get("seal"));
    assertThatCode(() -> submit(FORMAT_1)).doesNotThrowAnyException();
  }

  @Test
  void aSnapshotUnderWayIsStoredApartFromTheFinishedTables() {
    SnapshotOffset snapshot =
        new SnapshotOffset(new ChunkId("s", "a", 7), "a \"cursor\"", "c", 3, Map.of(2, "old name"));
    SourceOffset offset =
        new SourceOffset(
            "e1",
            "7001:1",
            OFFSET.position(),
            OFFSET.streaming(),
            Map.of("16390", snapshot),
            true,
            Map.of());

    assertThat(offset.toMap()).containsEntry("finished", "16385=a1");
    assertThat(SourceOffset.fromMap(offset.toMap())).isEqualTo(offset);
    assertThatCode(() -> submit(offset.toMap())).doesNotThrowAnyException();
  }

  @ParameterizedTest
  @CsvSource({
    "format, 2, has format 2",
    "position, soon, 'soon'' is not a position'",
    "finished, 16385, is not id=fingerprint",
    "position, 17/0, not one that this source reached"
  })
  void anEditThatCouldLoseChangesIsRefused(String key, String value, String cause) {
    Map<String, Object> edited = new HashMap<>(FORMAT_1);
    edited.put(key, value);

    assertThatThrownBy(() -> submit(edited)).hasMessageContaining(cause);
  }

  private static void submit(Map<String, Object> offset) {
    TailraceSourceConnector.checkEdit("shop", SourceOffset.partition("shop"), offset);
  }
}
