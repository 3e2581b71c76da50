package io.tailrace.core.source.state;

import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.spool.Spool;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/** Which tables of a run are finished, which owe a copy, and which are broken: each only one. */
public final class CapturedTables {
  /** An offset lists them at up to 50 bytes each, and Connect stores it as one record of 1 MB. */
  static final int MOST = 20_000;

  private final Spool spool;
  private final Function<String, Optional<String>> roots;
  private final Map<String, Set<String>> byRoot = new HashMap<>();
  private final TreeMap<String, String> finished = new TreeMap<>();
  private final Map<String, PendingSnapshot> owing = new LinkedHashMap<>();
  private final Map<String, Breakage> broken = new TreeMap<>();

  // Every offset holds these, so they are worked out only after a change.
  private @Nullable Map<String, String> fingerprints;
  private @Nullable Position retain;
  private @Nullable String brokenIds;

  /**
   * @param roots gives the {@link Source#routingRoot} for a fingerprint
   */
  public CapturedTables(Spool spool, Function<String, Optional<String>> roots) {
    this.spool = spool;
    this.roots = roots;
  }

  Optional<String> rootOf(String fingerprint) {
    return roots.apply(fingerprint);
  }

  /** The finished tables with this routing root: a live view. */
  Set<String> streamingUnder(String root) {
    return Collections.unmodifiableSet(byRoot.getOrDefault(root, Set.of()));
  }

  public @Nullable String fingerprint(String table) {
    return finished.get(table);
  }

  public @Nullable PendingSnapshot copy(String table) {
    return owing.get(table);
  }

  public @Nullable Breakage breakage(String table) {
    return broken.get(table);
  }

  /** False once the attempt is void or has ended. */
  public boolean isCurrent(PendingSnapshot copy) {
    return copy.equals(owing.get(copy.id()));
  }

  public Set<String> streamingTables() {
    return Collections.unmodifiableSet(finished.keySet());
  }

  public Set<String> pendingTables() {
    return Collections.unmodifiableSet(owing.keySet());
  }

  public Set<String> broken() {
    return Collections.unmodifiableSet(broken.keySet());
  }

  public Collection<PendingSnapshot> copies() {
    return Collections.unmodifiableCollection(owing.values());
  }

  public void markStreaming(String table, String fingerprint) {
    makeRoomFor(table);
    finished.put(table, fingerprint);
    rootOf(fingerprint)
        .ifPresent(root -> byRoot.computeIfAbsent(root, first -> new LinkedHashSet<>()).add(table));
    fingerprints = null;
  }

  /** Starts a new attempt, which holds back the changes after {@code since}. */
  public PendingSnapshot markPending(Table table, Position since, Position lastWholeUnit) {
    PendingSnapshot earlier = owing.get(table.id());
    makeRoomFor(table.id());
    PendingSnapshot copy =
        new PendingSnapshot(table, since, earlier == null ? lastWholeUnit : earlier.retain, spool);
    owing.put(table.id(), copy);
    retain = null;
    return copy;
  }

  public void markBroken(String table, Breakage breakage) {
    makeRoomFor(table);
    broken.put(table, breakage);
    brokenIds = null;
  }

  private void makeRoomFor(String table) {
    remove(table);
    if (finished.size() + owing.size() + broken.size() >= MOST) {
      throw new ConnectException(
          "The selection has more than %s tables, which one offset cannot list. Split them over several connectors with tables.include."
              .formatted(MOST));
    }
  }

  /** Returns whether the table was known. */
  public boolean remove(String table) {
    String fingerprint = finished.remove(table);
    if (fingerprint != null) {
      rootOf(fingerprint).ifPresent(root -> leave(root, table));
      fingerprints = null;
      return true;
    }
    if (broken.remove(table) != null) {
      brokenIds = null;
      return true;
    }
    PendingSnapshot copy = owing.remove(table);
    if (copy != null) {
      copy.held.close();
      retain = null;
    }
    return copy != null;
  }

  private void leave(String root, String table) {
    byRoot.computeIfPresent(
        root, (same, rest) -> rest.remove(table) && rest.isEmpty() ? null : rest);
  }

  Map<String, String> fingerprints() {
    if (fingerprints == null) {
      fingerprints = Collections.unmodifiableMap(new TreeMap<>(finished));
    }
    return fingerprints;
  }

  String brokenIds() {
    if (brokenIds == null) {
      brokenIds = String.join(" ", broken.keySet());
    }
    return brokenIds;
  }

  @Nullable Position retain() {
    if (retain == null) {
      for (PendingSnapshot copy : owing.values()) {
        retain = retain == null ? copy.retain : Position.min(retain, copy.retain);
      }
    }
    return retain;
  }
}
