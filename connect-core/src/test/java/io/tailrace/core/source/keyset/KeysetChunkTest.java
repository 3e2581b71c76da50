package io.tailrace.core.source.keyset;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Chunk;
import io.tailrace.core.source.api.Rows;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

class KeysetChunkTest implements Rows {
  private static final Table TABLE = Table.plain("1", "s", "t", List.of(), List.of(), "f");

  /** A page of this size is full with three rows of one letter, and is meant to have two. */
  private static final Chunk.Request REQUEST = new Chunk.Request(TABLE, Position.counter(7), 3);

  private final List<String> rows = new ArrayList<>();

  private record Keys(List<String> keys, OptionalLong estimateRows) implements PageReader {
    @Override
    public List<String> read(List<String> after, Chunk.Request request, Page page) {
      int next = after.isEmpty() ? 0 : keys.indexOf(after.get(0)) + 1;
      while (next < keys.size() && !page.isFull()) {
        page.add(TABLE.layout(), Row.of(keys.get(next++)));
      }
      return page.isFull() ? keys.subList(next - 1, next) : List.of();
    }
  }

  @Test
  void goesOnFromACursorWithPagesOfTheSizeThatWasAskedFor() throws SQLException {
    Keys keys = new Keys(List.of("a", "b", "\"", "d", "e", "f"), OptionalLong.of(4));
    Chunk.Result first = KeysetChunk.at(null, keys).read(REQUEST, this);
    String cursor = requireNonNull(first.rest()).cursor();
    Chunk.Result second = KeysetChunk.at(cursor, keys).read(REQUEST, this);
    Chunk.Result third = requireNonNull(second.rest()).read(REQUEST, this);

    assertThat(cursor).isEqualTo("{\"after\":[\"\\\"\"],\"limit\":2,\"rows\":3}");
    assertThat(rows).isEqualTo(keys.keys());
    assertThat(third.rest()).isNull();
    assertThat(List.of(first, second, third))
        .extracting(Chunk.Result::fraction)
        .containsExactly(0.75, 0.99, 1.0);
  }

  @Test
  void keepsTheEarlierCursorAfterAKeyThatIsTooLongToStore() throws SQLException {
    Keys keys = new Keys(List.of("a", "b", "c", "d".repeat(5000), "e"), OptionalLong.empty());
    Chunk second = requireNonNull(KeysetChunk.at(null, keys).read(REQUEST, this).rest());
    Chunk.Result result = second.read(REQUEST, this);
    Chunk third = requireNonNull(result.rest());
    third.read(REQUEST, this);

    assertThat(third.cursor()).isEqualTo(second.cursor());
    assertThat(rows).isEqualTo(keys.keys());
    assertThat(result.fraction()).isNull();
  }

  @Test
  void batchesGrowOnlyAsFarAsTheirRowsFit() {
    Page page = new Page(this, 10_000, 5000);
    List<Integer> batches = new ArrayList<>();
    while (!page.isFull()) {
      int batch = page.nextBatch();
      batches.add(batch);
      for (int i = 0; i < batch; i++) {
        page.add(TABLE.layout(), Row.of("x".repeat(49)));
      }
    }
    assertThat(batches).containsExactly(16, 128, 57);
  }

  @Override
  public void addLines(Layout layout, String lines) {
    rows.add(lines.strip());
  }

  @Override
  public void clear() {
    rows.clear();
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
