package io.tailrace.core.sink;

import io.tailrace.core.log.Entry;
import io.tailrace.core.log.WriterIdentity;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Table;
import io.tailrace.core.sink.api.ChangeWriter;
import io.tailrace.core.sink.api.Progress;
import io.tailrace.core.sink.api.SchemaApplier;
import io.tailrace.core.sink.api.SnapshotLoader;
import io.tailrace.core.sink.api.TableState;
import io.tailrace.core.sink.api.Target;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * Reads on from a target's last commit without writing, and tells the {@link SkipPlan} where the
 * source supersedes a table's rows: by a new snapshot, a drop, or the end of its selection. A real
 * {@link LogFollower} does the reading, so what a rival or a zombie has written counts for nothing.
 */
public final class Lookahead {
  private final String topic;
  private final SkipPlan skipPlan;
  private final Target observer = new Observer();
  private final Map<String, TableState> states;
  private LogFollower follower;

  public Lookahead(
      String topic, SkipPlan skipPlan, Progress stored, Map<String, TableState> states) {
    this.topic = topic;
    this.skipPlan = skipPlan;
    this.states = new HashMap<>(states);
    this.follower = follow(stored);
  }

  /** Takes the next record of the log. */
  public void accept(long offset, @Nullable Object value) throws SQLException {
    Progress before = follower.committed();
    try {
      follower.accept(offset, value, false);
      follower.flush();
    } catch (ConnectException unreadable) {
      // If it was one of the run's frames, the next one shows the gap.
      follower = follow(follower.committed());
    }
    Progress after = follower.committed();
    WriterIdentity writer = after.history() == null ? null : after.history().writer();
    if (!after.runs().equals(before.runs())
        && writer != null
        && writer.reason() != WriterIdentity.Reason.START) {
      skipPlan.startAfresh(
          new Progress(offset, before.runs(), before.sequence(), null, null, before.rivals()));
    }
  }

  private LogFollower follow(Progress from) {
    return new LogFollower(topic, observer, from, states, new SkipPlan());
  }

  private final class Observer implements Target, ChangeWriter, SchemaApplier, SnapshotLoader {
    @Override
    public ChangeWriter changes() {
      return this;
    }

    @Override
    public SchemaApplier schema() {
      return this;
    }

    @Override
    public SnapshotLoader snapshots() {
      return this;
    }

    @Override
    public boolean describe(List<Description> descriptions) {
      descriptions.stream()
          .filter(Description.Dropped.class::isInstance)
          .forEach(dropped -> skipPlan.supersede(dropped.id(), follower.point()));
      return false;
    }

    @Override
    public void setLive(String table, boolean live) {
      if (!live) {
        skipPlan.supersede(table, follower.point());
      }
    }

    @Override
    public void begin(Entry.SnapshotBegin begin) {
      skipPlan.supersede(begin.table().id(), follower.point());
    }

    @Override
    public void discard(String table) {
      skipPlan.supersede(table, follower.point());
    }

    @Override
    public void commit(Progress progress, Map<String, TableState> tables) {
      states.putAll(tables);
    }

    @Override
    public void create(String table) {}

    @Override
    public void keep(Table table, boolean create) {}

    @Override
    public void write(Change change) {}

    @Override
    public void truncate(List<String> tables) {}

    @Override
    public void resume(String table) {}

    @Override
    public void load(Layout layout, String lines, String key) {}

    @Override
    public void chunk(Entry.SnapshotChunk chunk) {}

    @Override
    public void queue(Entry.BackfillWrite write) {}

    @Override
    public void reshape(Table table) {}

    @Override
    public boolean end(List<Table> tables) {
      return false;
    }

    @Override
    public Step prepareEnd(List<String> tables) {
      return Step.READY;
    }

    @Override
    public void expectTruncate(String table) {}

    @Override
    public void finishEnd(List<String> tables) {}

    @Override
    public boolean mayOvertakeEnd(List<Description> descriptions, List<String> tables) {
      return true;
    }

    @Override
    public void discardUnbegun() {}

    @Override
    public void waiting(Entry.SnapshotWait wait) {}

    @Override
    public void rollback() {}
  }
}
