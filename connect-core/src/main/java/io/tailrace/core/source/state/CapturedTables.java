package io.tailrace.core.source.state;

import io.tailrace.core.log.LazyMap;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import java.util.AbstractSet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * The state of each table of a run: streaming, snapshot pending, or broken. What happens to it in a
 * transaction can be rolled back, as the source reads the transaction again after a reconnect.
 */
public final class CapturedTables {
  /** An offset lists them at up to 50 bytes each, and Connect stores it as one record of 1 MB. */
  static final int MOST = 20_000;

  private final Function<String, Optional<String>> roots;
  private final VersionedMap<String> streaming = new VersionedMap<>();
  private final Map<String, Set<String>> streamingByRoot = new HashMap<>();
  private final PendingTables pending = new PendingTables();
  private final Map<String, Breakage> broken = new TreeMap<>();

  /** Every offset holds them, so they are joined only after a change. */
  private @Nullable String brokenIds;

  /** The earlier states of the tables that the open transaction has touched. */
  private final Map<String, State> undo = new LinkedHashMap<>();

  private boolean inTransaction;

  private record State(
      @Nullable String fingerprint, @Nullable Table pending, @Nullable Breakage breakage) {}

  /**
   * @param roots gives the {@code Source.routingRoot} for a fingerprint
   */
  public CapturedTables(Function<String, Optional<String>> roots) {
    this.roots = roots;
  }

  /** Null unless the table is streaming. */
  public @Nullable String fingerprint(String table) {
    return streaming.get(table);
  }

  public boolean isStreaming(String table) {
    return streaming.get(table) != null;
  }

  /** A live view. */
  public Set<String> streamingTables() {
    return streaming.keys();
  }

  /** The fingerprint of a table that is streaming, or whose resumable snapshot has begun. */
  public @Nullable String followedFingerprint(String table) {
    PendingSnapshot snapshot = pending.get(table);
    return snapshot != null && snapshot.resumable != null
        ? snapshot.resumable.fingerprint
        : fingerprint(table);
  }

  /** The ids of those tables: a live view. */
  public Set<String> followedTables() {
    return new AbstractSet<>() {
      @Override
      public boolean contains(Object table) {
        return streaming.keys().contains(table) || pending.resumables().contains(table);
      }

      @Override
      public Iterator<String> iterator() {
        return Stream.concat(streaming.keys().stream(), pending.resumables().stream()).iterator();
      }

      @Override
      public int size() {
        return streaming.keys().size() + pending.resumables().size();
      }
    };
  }

  public PendingTables pending() {
    return pending;
  }

  public @Nullable Breakage breakage(String table) {
    return broken.get(table);
  }

  /** A live view. */
  public Set<String> brokenTables() {
    return Collections.unmodifiableSet(broken.keySet());
  }

  Optional<String> rootOf(String fingerprint) {
    return roots.apply(fingerprint);
  }

  /** The streaming tables with this routing root: a live view. */
  Set<String> streamingUnder(String root) {
    return Collections.unmodifiableSet(streamingByRoot.getOrDefault(root, Set.of()));
  }

  /** For {@link SourceOffset#streaming}. It costs nothing unless it is read. */
  Map<String, String> storedFingerprints() {
    Map<String, String> finished = streaming.version();
    if (!pending.hasStored()) {
      return finished;
    }
    Map<String, String> unfinished = pending.storedFingerprints();
    return new LazyMap<>(
        () -> {
          Map<String, String> all = new TreeMap<>(finished);
          all.putAll(unfinished);
          return all;
        });
  }

  String brokenIds() {
    if (brokenIds == null) {
      brokenIds = String.join(" ", broken.keySet());
    }
    return brokenIds;
  }

  public void markStreaming(String table, String fingerprint) {
    makeRoomFor(table);
    streaming.put(table, fingerprint);
    rootOf(fingerprint)
        .ifPresent(
            root ->
                streamingByRoot.computeIfAbsent(root, first -> new LinkedHashSet<>()).add(table));
  }

  /** Asks for a new snapshot, as of {@code since} or later. */
  public PendingSnapshot markPending(Table table, Position since) {
    if (pending.get(table.id()) == null) {
      makeRoomFor(table.id());
    }
    remember(table.id());
    PendingSnapshot snapshot = new PendingSnapshot(table, since);
    pending.put(snapshot);
    return snapshot;
  }

  public void markBroken(String table, Breakage breakage) {
    makeRoomFor(table);
    broken.put(table, breakage);
    brokenIds = null;
  }

  /** The open transaction does what cannot be taken back, so a rollback voids the snapshot. */
  public void voidOnRollback(PendingSnapshot snapshot) {
    remember(snapshot.id());
  }

  /** Returns whether the table was known. */
  public boolean remove(String table) {
    remember(table);
    String fingerprint = streaming.remove(table);
    if (fingerprint != null) {
      rootOf(fingerprint).ifPresent(root -> leave(root, table));
    } else if (broken.remove(table) != null) {
      brokenIds = null;
    } else {
      return pending.remove(table);
    }
    return true;
  }

  void begin() {
    inTransaction = true;
  }

  void commit() {
    inTransaction = false;
    undo.clear();
  }

  /** Returns the tables whose snapshots have to start afresh. */
  List<String> rollback(Position lastCommit) {
    inTransaction = false;
    List<String> aborted = new ArrayList<>();
    undo.forEach(
        (id, before) -> {
          if (before.fingerprint() != null) {
            markStreaming(id, before.fingerprint());
          } else if (before.pending() != null) {
            markPending(before.pending(), lastCommit);
            aborted.add(id);
          } else if (before.breakage() != null) {
            markBroken(id, before.breakage());
          } else {
            remove(id);
          }
        });
    undo.clear();
    return aborted;
  }

  private void remember(String table) {
    if (inTransaction && !undo.containsKey(table)) {
      PendingSnapshot snapshot = pending.get(table);
      undo.put(
          table,
          new State(fingerprint(table), snapshot == null ? null : snapshot.table, breakage(table)));
    }
  }

  private void makeRoomFor(String table) {
    remove(table);
    if (streamingTables().size() + pending.ids().size() + brokenTables().size() >= MOST) {
      throw new ConnectException(
          "The selection has more than %s tables, which one offset cannot list. Split them over several connectors with tables.include."
              .formatted(MOST));
    }
  }

  private void leave(String root, String table) {
    streamingByRoot.computeIfPresent(
        root, (same, rest) -> rest.remove(table) && rest.isEmpty() ? null : rest);
  }
}
