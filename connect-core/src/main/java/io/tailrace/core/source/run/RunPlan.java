package io.tailrace.core.source.run;

import io.tailrace.core.log.ChunkId;
import io.tailrace.core.log.Entry;
import io.tailrace.core.log.SnapshotOffset;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.log.WriterIdentity;
import io.tailrace.core.log.WriterIdentity.Reason;
import io.tailrace.core.model.Table;
import io.tailrace.core.selection.NamePattern;
import io.tailrace.core.source.api.Origin;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.core.source.api.SourceConfig.OutputFormat;
import io.tailrace.core.source.api.SourceConfig.SnapshotMode;
import io.tailrace.core.source.state.ResumableSnapshot;
import io.tailrace.core.source.state.RoutedPartitions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The state in which each table begins a run, decided from the stored offset and the catalog.
 *
 * @param streaming their fingerprints, by id
 * @param resumed those of the pending tables whose snapshots go on, by id
 * @param kept the tables that stream without a snapshot, as {@code snapshot.mode} asks
 * @param broken the last run's broken tables that the source has left out of its catalog
 */
record RunPlan(
    Origin origin,
    Entry.Start start,
    Map<String, String> streaming,
    List<Table> pending,
    Map<String, Resumed> resumed,
    List<Table> kept,
    Set<String> broken,
    Map<String, String> notes) {

  /** The offset's note of the output format, absent for the log. A change needs new snapshots. */
  private static final String OUTPUT = "output";

  /** A snapshot that an earlier run began, and its table's fingerprint at the offset. */
  record Resumed(String fingerprint, SnapshotOffset offset) {}

  /**
   * @param stored null if the source starts over
   * @param first whether this is the connector's first start, to which the snapshot mode applies
   * @param reason why the run may replace what the target has
   */
  static RunPlan of(
      Source source,
      SourceConfig config,
      Origin origin,
      @Nullable SourceOffset stored,
      boolean first,
      Reason reason) {
    String output = config.outputFormat() == OutputFormat.LOG ? null : "debezium";
    Map<String, String> followed =
        stored != null && Objects.equals(output, stored.notes().get(OUTPUT))
            ? stored.streaming()
            : Map.of();
    Map<String, SnapshotOffset> unfinished = stored == null ? Map.of() : stored.snapshots();
    Map<String, String> before = new HashMap<>(followed);
    before.keySet().removeAll(unfinished.keySet());
    // What was read from another lineage may lie beyond the fork.
    boolean resumes =
        stored != null && stored.lineage().equals(origin.lineage()) && config.resumesSnapshots();
    boolean asked = stored != null && asksForResync(config, stored);
    List<NamePattern> resync = config.resyncTables().included();
    boolean keep = first && config.snapshotMode() != SnapshotMode.INITIAL;

    Map<String, String> streaming = new TreeMap<>(before);
    streaming.keySet().removeIf(id -> !source.awaitsDrop(id));
    List<Table> pending = new ArrayList<>();
    Map<String, Resumed> resumed = new TreeMap<>();
    Function<String, Optional<String>> roots = routingRoots(source, config);
    List<Table> kept = new ArrayList<>();
    Set<String> broken =
        new TreeSet<>(stored == null || output != null ? Set.of() : stored.broken());
    for (Table table : origin.tables()) {
      broken.remove(table.id());
      String fingerprint = followed.get(table.id());
      SnapshotOffset snapshot = unfinished.get(table.id());
      streaming.remove(table.id());
      if (fingerprint == null
          || !source.canKeepStreaming(fingerprint, table)
          || (asked && isNamed(source, table, resync))) {
        (keep ? kept : pending).add(table);
      } else if (snapshot == null) {
        streaming.put(table.id(), fingerprint);
      } else {
        pending.add(table);
        if (resumes
            && ResumableSnapshot.fits(table, snapshot)
            && !isRouted(roots, fingerprint, table)) {
          resumed.put(table.id(), new Resumed(fingerprint, snapshot));
        }
      }
    }

    addRoutedSiblings(roots, before, origin.tables(), streaming, pending);
    Map<String, String> notes = new HashMap<>(stored == null ? Map.of() : stored.notes());
    notes.compute(OUTPUT, (key, earlier) -> output);
    // A resync of all tables must still stand after a restart, until it is past the backlog.
    if (!config.resyncId().isEmpty() && (stored == null || reason != Reason.RESYNC)) {
      notes.put(SourceOffset.RESYNC, config.resyncId());
    }
    if (asked) {
      notes.put(SourceOffset.RESYNC_UNMATCHED, unmatched(source, origin.tables(), resync));
    }
    String epoch =
        stored != null
            ? stored.epoch()
            : Objects.requireNonNullElseGet(origin.epoch(), () -> UUID.randomUUID().toString());
    Map<String, ChunkId> lastChunks = new TreeMap<>();
    resumed.forEach((table, snapshot) -> lastChunks.put(table, snapshot.offset().chunk()));
    Entry.Start start =
        new Entry.Start(
            epoch,
            origin.lineage(),
            origin.ancestors(),
            origin.position(),
            List.copyOf(streaming.keySet()),
            new WriterIdentity(config.name(), source.identity().address(), reason),
            lastChunks);
    return new RunPlan(origin, start, streaming, pending, resumed, kept, broken, notes);
  }

  /** Only a log's sink routes rows. */
  static Function<String, Optional<String>> routingRoots(Source source, SourceConfig config) {
    return config.outputFormat() == OutputFormat.LOG
        ? source::routingRoot
        : fingerprint -> Optional.empty();
  }

  /** A target may have ended such snapshots already, and then could take none of them alone. */
  private static boolean isRouted(
      Function<String, Optional<String>> roots, String fingerprint, Table now) {
    return roots.apply(fingerprint).or(() -> roots.apply(now.fingerprint())).isPresent();
  }

  /** See {@link RoutedPartitions}. A table counts under the root it had, and the one it has now. */
  private static void addRoutedSiblings(
      Function<String, Optional<String>> rootOf,
      Map<String, String> before,
      List<Table> tables,
      Map<String, String> streaming,
      List<Table> pending) {
    Set<String> affected = new HashSet<>();
    while (true) {
      before.forEach(
          (id, fingerprint) -> {
            if (!streaming.containsKey(id)) {
              rootOf.apply(fingerprint).ifPresent(affected::add);
            }
          });
      pending.forEach(table -> rootOf.apply(table.fingerprint()).ifPresent(affected::add));
      List<Table> siblings =
          tables.stream()
              .filter(
                  table ->
                      Optional.ofNullable(streaming.get(table.id()))
                          .flatMap(rootOf)
                          .filter(affected::contains)
                          .isPresent())
              .toList();
      siblings.forEach(table -> streaming.remove(table.id()));
      if (!pending.addAll(siblings)) {
        return;
      }
    }
  }

  private static boolean isNamed(Source source, Table table, List<NamePattern> patterns) {
    return patterns.isEmpty()
        || patterns.stream().anyMatch(pattern -> source.isNamedBy(table, pattern));
  }

  private static String unmatched(Source source, List<Table> tables, List<NamePattern> patterns) {
    return patterns.stream()
        .filter(pattern -> tables.stream().noneMatch(table -> source.isNamedBy(table, pattern)))
        .map(NamePattern::text)
        .collect(Collectors.joining(", "));
  }

  /** Whether the configuration holds a request that the offset has not taken up. */
  static boolean asksForResync(SourceConfig config, SourceOffset stored) {
    return !config.resyncId().isEmpty()
        && !config.resyncId().equals(stored.notes().get(SourceOffset.RESYNC));
  }
}
