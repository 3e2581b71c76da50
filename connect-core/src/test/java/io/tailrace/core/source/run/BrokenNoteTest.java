package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.FrameCutter;
import io.tailrace.core.log.LogEncoder;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;

class BrokenNoteTest {
  @Test
  void theOffsetKeepsAnEmptyNoteOnceNoTableIsBroken() {
    Table mended = ScriptedSource.table("mended", "mended");
    Map<String, String> notes = Map.of(SourceOffset.BROKEN, mended.id());
    List<SourceRecord> records = new ArrayList<>();

    SimulatedTask.withoutThreads(
            new ScriptedSource(List.of(mended)),
            new SourceOffset(
                "epoch", "lineage", Position.counter(0), Map.of(), Map.of(), false, notes),
            new LogEncoder(
                "log", 1, FrameCutter.MOST_BYTES, (record, weight) -> records.add(record)))
        .step();

    assertThat(records.get(0).sourceOffset().get("note.broken")).isEqualTo("");
  }
}
