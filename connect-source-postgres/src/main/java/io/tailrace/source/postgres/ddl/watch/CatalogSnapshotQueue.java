package io.tailrace.source.postgres.ddl.watch;

import io.tailrace.core.model.Position;
import io.tailrace.source.postgres.jdbc.Line;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Hands looks to the stream's thread once the stream has passed all that they saw, and never one
 * that is older than what the feed has heard. Rounds tell their age: a look is newer than whatever
 * ended the rounds before its own.
 */
public final class CatalogSnapshotQueue {
  private @Nullable Pending ofWatcher;
  private @Nullable Pending ofSnapshot;
  private long round;
  private long takenRound;
  private boolean wanted;
  private boolean closed;

  private record Pending(CatalogSnapshot look, Position position, long round) {}

  /** Asks the watcher for a look, whether or not the catalog has changed. */
  public synchronized void want() {
    wanted = true;
  }

  /** A newer look does not replace one that waits, or a lagging stream would never reach any. */
  synchronized boolean isDue() {
    return wanted && ofWatcher == null;
  }

  /** The watcher is about to look. Returns the round to give with the look. */
  synchronized long begin() {
    wanted = false;
    return round;
  }

  /** The feed may hear of a later catalog than any look so far has seen. Returns the new round. */
  public synchronized long outdate() {
    return ++round;
  }

  synchronized void fromWatcher(CatalogSnapshot look, Position position, long lookRound) {
    ofWatcher = new Pending(look, position, lookRound);
  }

  public synchronized void fromSnapshot(CatalogSnapshot look, Position position, long lookRound) {
    ofSnapshot = new Pending(look, position, lookRound);
  }

  /** Waits until the stream has dealt with the look from a snapshot, if there is one. */
  public synchronized void awaitSnapshotTaken() throws SQLException {
    try {
      while (ofSnapshot != null && !closed) {
        wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    if (ofSnapshot != null) {
      throw Line.closed();
    }
  }

  public synchronized @Nullable CatalogSnapshot take(Position position) {
    Pending snapshot = ofSnapshot;
    if (snapshot != null && !snapshot.position().isAfter(position)) {
      ofSnapshot = null;
      notifyAll();
      if (takenRound < snapshot.round()) {
        // A newer look may have been taken between the snapshot and the start of its round.
        wanted = true;
        return snapshot.look();
      }
    }
    Pending watched = ofWatcher;
    if (watched == null || watched.position().isAfter(position)) {
      return null;
    }
    ofWatcher = null;
    if (watched.round() != round) {
      wanted = true;
      return null;
    }
    takenRound = round;
    return watched.look();
  }

  public synchronized void close() {
    closed = true;
    notifyAll();
  }
}
