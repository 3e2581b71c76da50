package io.tailrace.source.postgres.ddl.watch;

import io.tailrace.core.model.Position;
import io.tailrace.core.runtime.Pool;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Hands catalog snapshots to the stream's thread once the stream has passed all that they saw, and
 * never one that is older than what the feed has been told. They come from the watcher, and from
 * table snapshots. Generations tell their age: a catalog snapshot is newer than whatever ended the
 * generations before its own.
 */
public final class CatalogSnapshotQueue {
  private @Nullable Pending ofWatcher;
  private @Nullable Pending ofTableSnapshot;
  private @Nullable Set<String> requested;
  private long generation;
  private long takenGeneration;
  private boolean closed;

  private record Pending(CatalogSnapshot snapshot, Position position, long generation) {}

  /** The ids that a catalog snapshot must describe even if unchanged, and its generation. */
  record Request(Set<String> ids, long generation) {}

  /** Asks the watcher for a catalog snapshot of what has changed, and of these objects. */
  public synchronized void request(Collection<String> ids) {
    requested = Objects.requireNonNullElseGet(requested, HashSet::new);
    requested.addAll(ids);
  }

  public void requestEverything() {
    request(Set.of(CatalogScanner.EVERYTHING));
  }

  /** A newer one does not replace one that waits, or a lagging stream would never reach any. */
  synchronized boolean isDue() {
    return requested != null && ofWatcher == null;
  }

  /** The watcher is about to take a catalog snapshot. */
  synchronized Request begin() {
    Request request = new Request(Objects.requireNonNullElse(requested, Set.of()), generation);
    requested = null;
    return request;
  }

  /** The feed may learn of a later catalog than any snapshot so far. Returns the new generation. */
  public synchronized long outdate() {
    return ++generation;
  }

  /** Discards the catalog snapshots taken so far, and asks for a whole one. */
  public synchronized void startOver() {
    outdate();
    requestEverything();
  }

  synchronized void fromWatcher(CatalogSnapshot snapshot, Position position, Request request) {
    ofWatcher = new Pending(snapshot, position, request.generation());
  }

  public synchronized void fromTableSnapshot(
      CatalogSnapshot snapshot, Position position, long itsGeneration) {
    ofTableSnapshot = new Pending(snapshot, position, itsGeneration);
  }

  /** Waits until the stream has dealt with the one from a table snapshot, if there is one. */
  public synchronized void awaitTaken() throws SQLException {
    try {
      while (ofTableSnapshot != null && !closed) {
        wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    if (ofTableSnapshot != null) {
      throw Pool.ended();
    }
  }

  public synchronized @Nullable CatalogSnapshot take(Position position) {
    Pending exported = ofTableSnapshot;
    if (exported != null && !exported.position().isAfter(position)) {
      ofTableSnapshot = null;
      notifyAll();
      if (takenGeneration < exported.generation()) {
        // A newer one may have been taken between the export and the start of its generation.
        requestEverything();
        return exported.snapshot();
      }
    }
    Pending watched = ofWatcher;
    if (watched == null || watched.position().isAfter(position)) {
      return null;
    }
    ofWatcher = null;
    if (watched.generation() != generation) {
      requestEverything();
      return null;
    }
    takenGeneration = generation;
    return watched.snapshot();
  }

  synchronized void close() {
    closed = true;
    notifyAll();
  }
}
