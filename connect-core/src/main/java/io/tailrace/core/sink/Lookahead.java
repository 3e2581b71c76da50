package io.tailrace.core.sink;

import io.tailrace.core.log.Entry;
import io.tailrace.core.log.Writer;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Table;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * Reads on from a target's last commit without writing, and tells the {@link Detours} where the
 * source gives a table's rows up: for a new copy, a drop, or the end of its selection. A real
 * {@link Follower} does the reading, so what a rival or a zombie has written counts for nothing.
 */
public final class Lookahead {
  private final String topic;
  private final Detours detours;
  private final Target observer = new Observer();
  private final Map<String, TableState> states;
  private Follower follower;

  public Lookahead(String topic, Detours detours, Progress stored, Map<String, TableState> states) {
    this.topic = topic;
    this.detours = detours;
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
    Writer writer = after.history() == null ? null : after.history().writer();
    if (!after.runs().equals(before.runs())
        && writer != null
        && writer.reason() != Writer.Reason.START) {
      detours.startAfresh(
          new Progress(offset, before.runs(), before.sequence(), null, null, before.rivals()));
    }
  }

  private Follower follow(Progress from) {
    return new Follower(topic, observer, from, states, new Detours());
  }

  private final class Observer implements Target {
    @Override
    public boolean describe(List<Description> descriptions) {
      descriptions.stream()
          .filter(Description.Dropped.class::isInstance)
          .forEach(dropped -> detours.supersede(dropped.id(), follower.point()));
      return false;
    }

    @Override
    public void setLive(String table, boolean live) {
      if (!live) {
        detours.supersede(table, follower.point());
      }
    }

    @Override
    public void beginCopy(Table table) {
      detours.supersede(table.id(), follower.point());
    }

    @Override
    public void discardCopy(String table) {
      detours.supersede(table, follower.point());
    }

    @Override
    public void commit(Progress progress, Map<String, TableState> tables) {
      states.putAll(tables);
    }

    @Override
    public void startOver() {}

    @Override
    public void unit(Entry.Begin unit) {}

    @Override
    public void create(String table) {}

    @Override
    public void keep(Table table, boolean create) {}

    @Override
    public void write(Change change) {}

    @Override
    public void truncate(List<String> tables) {}

    @Override
    public void copyRows(Layout layout, String lines) {}

    @Override
    public void copyWrite(Change change) {}

    @Override
    public void reshapeCopy(Table table) {}

    @Override
    public void endCopy(List<Table> tables) {}

    @Override
    public void rollback() {}
  }
}
