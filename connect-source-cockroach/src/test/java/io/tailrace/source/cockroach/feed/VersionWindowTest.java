package io.tailrace.source.cockroach.feed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.model.Position;
import io.tailrace.core.spool.Spool;
import io.tailrace.source.cockroach.feed.FeedMessage.Version;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class VersionWindowTest {
  private static final long NANOS = 1_700_000_000_123_456_789L;

  private final Spool spool = new Spool(Path.of(System.getProperty("java.io.tmpdir")), 1L << 30);

  @Property(tries = 200, seed = "5")
  void givesEachRowsLastVersionUpToTheMark(
      @ForAll long seed, @ForAll @IntRange(max = 20_000) int memory) throws SQLException {
    Random random = new Random(seed);
    List<Version> history = new ArrayList<>();
    for (int time = 1; time <= 300; time++) {
      // "Aa" and "BB" have one hash code.
      String key = (random.nextBoolean() ? "Aa" : "BB") + random.nextInt(20);
      history.add(version("t\n" + random.nextInt(2), key, time, random.nextBoolean(), "ü" + time));
    }
    try (VersionWindow window = new VersionWindow(at(0), spool, memory)) {
      for (int start = 0, end; start < history.size(); start = end) {
        end = Math.min(history.size(), start + 1 + random.nextInt(150));
        List<Version> arriving = new ArrayList<>(history.subList(start, end));
        random.ints(40, 0, history.size()).forEach(i -> arriving.add(history.get(i)));
        Collections.shuffle(arriving, random);
        arriving.forEach(window::add);

        Map<String, String> expected = new HashMap<>();
        history.subList(start, end).forEach(v -> expected.put(v.topic() + v.key(), text(v)));
        List<String> transaction = new ArrayList<>();
        window.cut(at(end), version -> transaction.add(text(version)));
        assertThat(transaction).containsExactlyInAnyOrderElementsOf(expected.values());
      }
    }
  }

  @Test
  void keepsVersionsThatCameAheadOfTheirMark() throws SQLException {
    List<Position> times = new ArrayList<>();
    try (VersionWindow window = new VersionWindow(at(0), spool, 0)) {
      window.add(version("t", "[1]", 3, false, "{}"));
      window.add(version("t", "[1]", 1, false, "{}"));
      window.cut(at(2), version -> times.add(version.updated()));
      window.cut(at(3), version -> times.add(version.updated()));
    }
    assertThat(times).containsExactly(at(1), at(3));
  }

  @Test
  void spillsACatchUpToDiskAndFreesIt() throws SQLException {
    AtomicInteger rows = new AtomicInteger();
    try (VersionWindow window = new VersionWindow(at(0), spool, 1 << 20)) {
      for (int time = 1; time <= 40_000; time++) {
        window.add(version("t", "[" + time % 30_000 + "]", time, false, "x".repeat(1000)));
      }
      assertThat(spool.bytesOnDisk()).isGreaterThan(30_000_000);
      window.cut(
          at(40_000),
          version -> {
            assertThat(version.updated()).isGreaterThan(at(10_000));
            rows.incrementAndGet();
          });
    }
    assertThat(rows).hasValue(30_000);
    assertThat(spool.bytesOnDisk()).isZero();
  }

  @Test
  void passesOnTheReadersFailure() {
    SQLException failure = new SQLException("gone", "08006");
    try (VersionWindow window = new VersionWindow(at(0), spool, 0)) {
      window.add(version("t", "[1]", 1, true, ""));
      VersionWindow.Reader failing =
          version -> {
            throw failure;
          };
      assertThatThrownBy(() -> window.cut(at(1), failing)).isSameAs(failure);
    }
  }

  private static Version version(String topic, String key, int time, boolean deleted, String row) {
    return new Version(topic, key, at(time), deleted, row.getBytes(UTF_8));
  }

  /** Times that no double tells apart. */
  private static Position at(int time) {
    return Position.clock(NANOS + time / 7, time % 7);
  }

  private static String text(Version v) {
    return List.of(v.topic(), v.key(), v.updated(), v.deleted(), new String(v.row(), UTF_8))
        .toString();
  }
}
