package io.tailrace.sink.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.Frame;
import io.tailrace.sink.postgres.FormatDetector.Verdict;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FormatDetectorTest {
  private static final TopicPartition PARTITION = new TopicPartition("t", 0);
  private static final Object FRAME = new Frame("run", 0, Frame.End.WHOLE, "").toStruct();
  private static final Object EVENT = Map.of("op", "c", "source", Map.of());

  private final List<Object> seeks = new ArrayList<>();
  private CompletableFuture<Map<String, Long>> settled =
      CompletableFuture.completedFuture(Map.of());
  private final FormatDetector formats =
      new FormatDetector(
          (SinkTaskContext)
              Proxy.newProxyInstance(
                  SinkTaskContext.class.getClassLoader(),
                  new Class<?>[] {SinkTaskContext.class},
                  (self, method, args) -> method.getName().equals("offset") && seeks.add(args[1])),
          () -> settled);

  @BeforeEach
  void open() {
    formats.open(List.of(PARTITION));
  }

  @Test
  void eventsGoOnFromTheGroupsOffset() {
    standAt(7);
    assertThat(judge(7, EVENT)).isEqualTo(Verdict.EVENT);
    assertThat(judge(8, "stray")).isEqualTo(Verdict.EVENT);
    formats.seekBack();
    assertThat(seeks).isEmpty();
  }

  @Test
  void aQuietLogIsFoundByItsLastFrame() {
    standAt(7);
    formats.seekBack();
    standAt(6);
    formats.seekBack();
    assertThat(seeks).containsExactly(6L);
    assertThat(judge(6, FRAME)).isEqualTo(Verdict.LOG);
  }

  @Test
  void theRecordBeforeAnOffsetThatTheTargetKnowsIsLeftAlone() {
    settled = new CompletableFuture<>();
    standAt(7);
    formats.seekBack();
    settled.complete(Map.of("t", 7L));
    formats.seekBack();
    assertThat(seeks).isEmpty();

    standAt(9);
    formats.seekBack();
    assertThat(seeks).containsExactly(8L);
  }

  @Test
  void aStrayRecordAmongEventsDoesNotMakeALog() {
    assertThat(judge(7, "stray")).isEqualTo(Verdict.UNKNOWN);
    assertThat(judge(8, EVENT)).isEqualTo(Verdict.UNKNOWN);
    formats.seekBack();
    assertThat(seeks).containsExactly(6L);
    assertThat(judge(6, EVENT)).isEqualTo(Verdict.OLD_EVENT);
    assertThat(judge(7, "stray")).isEqualTo(Verdict.EVENT);
  }

  @Test
  void aTopicThatBeginsWithNeitherKindIsTakenForALog() {
    assertThat(judge(0, "stray")).isEqualTo(Verdict.LOG);
  }

  private void standAt(long offset) {
    formats.standsAt(Map.of(PARTITION, new OffsetAndMetadata(offset)));
  }

  private Verdict judge(long offset, Object value) {
    return formats.detect(PARTITION, new SinkRecord("t", 0, null, null, null, value, offset));
  }
}
