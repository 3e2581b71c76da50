package io.tailrace.core.source.run;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import io.tailrace.core.model.Table.Column;
import io.tailrace.core.source.api.Chunk;
import io.tailrace.core.source.api.RereadRequest;
import io.tailrace.core.source.api.Rows;
import io.tailrace.core.source.api.SnapshotAbortedException;
import io.tailrace.core.source.run.SimulatedDatabase.Heap;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The stand-in source's reads of rows. A cursor begins with the place or key that it stands at. */
record SimulatedReader(SimulatedDatabase database, Conditions conditions, Connection connection) {

  /** Fails whenever it may. */
  interface Connection {
    void use() throws SQLException;
  }

  static int place(@Nullable String cursor) {
    return cursor == null ? 0 : Integer.parseInt(cursor.split(" ", -1)[0]);
  }

  Chunk scan(@Nullable String cursor) {
    int from = place(cursor);
    if (conditions.windows) {
      return new KeyRange(this, from);
    }
    String[] parts = (cursor == null ? "0 0 0" : cursor).split(" ", -1);
    int size = Integer.parseInt(parts[2]);
    return new PageRange(
        this, Integer.parseInt(parts[1]), from, from + conditions.placesPerChunk, size, true);
  }

  Chunk exactScan(Heap pinned) {
    return new ExactThird(this, pinned, 0);
  }

  /**
   * As PostgreSQL's chunks, several of which are known at once.
   *
   * @param file 0 until the first read has found it, and the size
   * @param leads whether the following range is this one's to give
   */
  private record PageRange(
      SimulatedReader reader, int file, int from, int to, int size, boolean leads)
      implements Chunk {
    @Override
    public String cursor() {
      return from + " " + file + " " + size;
    }

    @Override
    public Optional<Chunk> next() {
      return leads && to < size ? Optional.of(following(file, to, size)) : Optional.empty();
    }

    private Chunk following(int inFile, int start, int end) {
      return new PageRange(
          reader, inFile, start, start + reader.conditions.placesPerChunk, end, true);
    }

    @Override
    public Result read(Request request, Rows out) throws SQLException {
      Heap heap = reader.open(request);
      if (file != 0 && file != heap.file()) {
        reader.conditions.reached.add(Situation.SCAN_OF_A_REPLACED_FILE);
        throw new SnapshotAbortedException("the table was rewritten");
      }
      int stop = reader.conditions.oneIn(5) ? from + 1 : to;
      reader.give(
          heap,
          request.table(),
          key -> heap.places().get(key) >= from && heap.places().get(key) < stop,
          out);
      Chunk rest = null;
      if (file == 0) {
        int end = 1 + heap.places().values().stream().reduce(0, Math::max);
        rest = stop < end ? following(heap.file(), stop, end) : null;
      } else if (stop < to) {
        rest = new PageRange(reader, file, stop, to, size, false);
      }
      return new Result(rest, reader.headAfter(request), null);
    }
  }

  /** As the other sources' chunks: each is found by the one before, and no two runs cut alike. */
  private record KeyRange(SimulatedReader reader, int from) implements Chunk {
    @Override
    public String cursor() {
      return Integer.toString(from);
    }

    @Override
    public Result read(Request request, Rows out) throws SQLException {
      Heap heap = reader.open(request);
      int to = from + 1 + reader.conditions.random.nextInt(4);
      reader.give(heap, request.table(), key -> key - '0' >= from && key - '0' < to, out);
      boolean more = heap.content().rows().stream().anyMatch(row -> Content.key(row) - '0' >= to);
      reader.database.flush();
      return new Result(more ? new KeyRange(reader, to) : null, null, null);
    }
  }

  private record ExactThird(SimulatedReader reader, Heap pinned, int third) implements Chunk {
    @Override
    public String cursor() {
      return Integer.toString(third);
    }

    @Override
    public Optional<Chunk> next() {
      return third < 2 ? Optional.of(new ExactThird(reader, pinned, third + 1)) : Optional.empty();
    }

    @Override
    public Result read(Request request, Rows out) throws SQLException {
      reader.give(pinned, request.table(), key -> key % 3 == third, out);
      if (reader.conditions.fails(120)) {
        throw new SnapshotAbortedException("the snapshot is too old");
      }
      return new Result(null, null, null);
    }
  }

  private Heap open(Chunk.Request request) throws SQLException {
    connection.use();
    if (conditions.keeps(Rule.CHUNKS_WAIT_FOR_VISIBILITY)) {
      database.awaitVisible(request.position().major());
    }
    return visible(request.table());
  }

  private Heap visible(Table table) {
    Heap heap = database.visible().get(table.id());
    if (heap == null) {
      throw new SnapshotAbortedException("the table was dropped");
    }
    return heap;
  }

  private void give(Heap heap, Table asked, Predicate<Character> keys, Rows out)
      throws SQLException {
    List<Column> columns = asked.columns().stream().filter(heap.content()::has).toList();
    Layout layout =
        Table.plain(asked.id(), asked.schema(), asked.name(), columns, asked.key(), "f").layout();
    for (String row : heap.content().rows()) {
      if (keys.test(Content.key(row))) {
        out.add(layout, new Row(heap.content().project(row, columns, false), columns.size()));
      }
    }
    connection.use();
    if (isUnreadable()) {
      throw new BrokenTableException("A row cannot be read.");
    }
  }

  boolean isUnreadable() {
    return conditions.fireIf(
        conditions.hazards.contains(Hazard.UNFIT) && conditions.fails(60), Hazard.UNFIT);
  }

  private @Nullable Position headAfter(Chunk.Request request) {
    if (!conditions.keeps(Rule.CHUNKS_HAVE_A_DURABLE_HEAD)) {
      return null;
    }
    Position head = database.durableHead();
    return conditions.keeps(Rule.SETTLE) ? head : request.position();
  }

  /**
   * @param begun the last transaction that the stream has begun
   */
  RereadRequest.Result reread(RereadRequest request, Rows out, int begun) throws SQLException {
    connection.use();
    if (conditions.keeps(Rule.REREADS_WAIT_FOR_VISIBILITY)) {
      database.awaitVisible(begun);
    }
    Content content = visible(request.table()).content();
    List<Column> columns = request.table().columns();
    if (!request.layout().equals(request.table().layout())) {
      throw new AssertionError("The table does not fit the layout in " + request);
    }
    int keys = conditions.oneIn(4) ? 1 : request.keys().size();
    for (Row key : request.keys().subList(0, keys)) {
      String row = Content.find(content.rows(), Content.key(key.text()));
      if (row != null) {
        out.add(request.layout(), new Row(content.project(row, columns, false), columns.size()));
      }
    }
    connection.use();
    Position head = database.durableHead();
    return new RereadRequest.Result(
        keys, conditions.keeps(Rule.END_AFTER_THE_REREADS) ? head : Position.counter(begun));
  }
}
