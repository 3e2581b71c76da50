package io.tailrace.core.source.keyset;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.keyset.KeysetSnapshot.KeyRange;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class KeysetSnapshotTest {
  private static final Position AT = Position.counter(7);
  private static final Table TABLE = Table.plain("1", "s", "t", List.of(), List.of(), "f");

  /** Has the keys a, b and c, and doubles its limit with each chunk. */
  private record Letters(Table table, List<KeyRange> asked) implements KeysetSnapshot.ChunkReader {
    @Override
    public @Nullable KeyRange read(KeyRange range, Snapshot.Rows out) {
      asked.add(range);
      String after = String.join("", range.after());
      List<String> keys =
          Stream.of("a", "b", "c")
              .filter(key -> key.compareTo(after) > 0)
              .limit(range.limit())
              .toList();
      keys.forEach(key -> out.add(table.layout(), Row.of(key)));
      return keys.size() < range.limit()
          ? null
          : new KeyRange(keys.subList(keys.size() - 1, keys.size()), 2 * range.limit(), AT);
    }
  }

  @Test
  void followsTheRangesThatTheReaderGivesAndCanRepeatEach() throws SQLException {
    Letters reader = new Letters(TABLE, new ArrayList<>());
    Snapshot snapshot = new KeysetSnapshot(AT, 1, List.of(reader));
    StringBuilder rows = new StringBuilder();
    Snapshot.Rows out = (layout, lines) -> rows.append(lines.strip());

    Snapshot.Chunk second = requireNonNull(snapshot.chunks(TABLE).get(0).read(out));
    second.read(out);
    assertThat(requireNonNull(second.read(out)).read(out)).isNull();

    assertThat(rows).hasToString("abcbc");
    assertThat(reader.asked())
        .startsWith(new KeyRange(List.of(), 1, AT))
        .endsWith(new KeyRange(List.of("c"), 4, AT));
    assertThat(snapshot.position()).isEqualTo(AT);
    assertThat(snapshot.descriptions()).containsExactly(TABLE);
  }

  @Test
  void comparesAKeyWhoseColumnsRunDifferentWays() {
    List<KeyColumn> key =
        List.of(
            new KeyColumn("a", "?", false),
            new KeyColumn("b", "?", true),
            new KeyColumn("c", "?", false));
    assertThat(KeyColumn.order(key)).isEqualTo("a, b DESC, c");
    assertThat(KeyColumn.after(key))
        .isEqualTo("(a > ?) OR (a = ? AND b < ?) OR (a = ? AND b = ? AND c > ?)");
    assertThat(KeyColumn.parameters(List.of(1, 2, 3))).containsExactly(1, 1, 2, 1, 2, 3);
  }
}
