package io.tailrace.core.source.run;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Chunk;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.Origin;
import io.tailrace.core.source.api.Rows;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.api.Source;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A source that streams the transactions it is given. A table's snapshot is one row. */
public class ScriptedSource implements Source {
  private final List<Table> tables;
  private final Deque<List<Change>> unread = new ArrayDeque<>();
  private long position;

  public ScriptedSource(List<Table> tables) {
    this.tables = tables;
  }

  static Table table(String id, String family) {
    List<Table.Column> columns = List.of(new Table.Column(1, "id", "text", true));
    Table plain = Table.plain(id, "public", id, columns, List.of("id"), "fingerprint");
    return new Table(
        id, "public", id, columns, plain.key(), plain.fingerprint(), family, plain.details());
  }

  void commit(List<Change> transaction) {
    unread.add(transaction);
  }

  @Override
  public Origin open(@Nullable SourceOffset from) {
    return new Origin(
        "lineage", Map.of(), null, Position.counter(position), null, List.copyOf(tables));
  }

  @Override
  public Duration read(Feed feed) {
    while (!unread.isEmpty()) {
      feed.begin(Position.counter(++position), Instant.EPOCH, 0);
      unread.remove().forEach(feed::change);
      feed.commit();
    }
    return Duration.ofMillis(100);
  }

  @Override
  public Snapshot snapshot(Set<String> ids) {
    Position at = head();
    return new Snapshot() {
      @Override
      public Position position() {
        return at;
      }

      @Override
      public List<Description> descriptions() {
        return List.copyOf(tables.stream().filter(table -> ids.contains(table.id())).toList());
      }
    };
  }

  @Override
  public Chunk scan(String table, @Nullable String cursor) {
    return new Chunk() {
      @Override
      public String cursor() {
        return "";
      }

      @Override
      public Result read(Request request, Rows out) {
        out.add(request.table().layout(), Row.of("first"));
        return new Result(null, null, null);
      }
    };
  }

  @Override
  public Position head() {
    return Position.counter(position + unread.size());
  }

  @Override
  public Duration heartbeatInterval() {
    return Duration.ZERO;
  }

  @Override
  public boolean isTransient(SQLException failure) {
    return false;
  }

  @Override
  public void disconnect() {}

  @Override
  public void close() {}
}
