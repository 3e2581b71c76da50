package io.tailrace.source.postgres.snapshot;

import io.tailrace.source.postgres.catalog.XidSnapshot;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The transactions that the stream has begun while snapshots are pending, and that other sessions
 * may not see yet. A commit is in the WAL first: for an instant, or until a synchronous standby has
 * it. The stream's thread adds to it, and any thread reads it.
 */
public final class StreamedCommits {
  private static final int MOST = 10_000;

  /** The 32 bits that the stream gives of their ids. */
  private final Set<Long> xids = new HashSet<>();

  private int room = MOST;

  /** Returns whether it is time to call {@link #removeSeen}. */
  public synchronized boolean add(long xid) {
    xids.add(xid);
    return --room <= 0;
  }

  /** It leaves no more than one for each session of the server. */
  public synchronized void removeSeen(XidSnapshot snapshot) {
    xids.removeIf(snapshot::seesRecent);
    room = MOST;
  }

  synchronized List<Long> list() {
    return List.copyOf(xids);
  }

  synchronized void clear() {
    xids.clear();
    room = MOST;
  }
}
