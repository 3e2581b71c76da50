package io.tailrace.core.source.run;

import io.tailrace.core.log.Entry;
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
 * @param kept the tables that stream without a snapshot, as {@code snapshot.mode} asks
 * @param broken the last run's broken tables that the source has left out of its catalog
 */
record RunPlan(
    Origin origin,
    Entry.Start start,
    Map<String, String> streaming,
    List<Table> pending,
    List<Table> kept,
    Set<String> broken,
    Map<String, String> notes) {

  /** The offset's note of the output format, absent for the log. A change needs new snapshots. */
  private static final String OUTPUT = "output";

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
    Map<String, String> before =
        stored != null && Objects.equals(output, stored.notes().get(OUTPUT))
            ? stored.streaming()
            : Map.of();
    boolean asked = stored != null && asksForResync(config, stored);
    List<NamePattern> resync = config.resyncTables().included();
    boolean keep = first && config.snapshotMode() != SnapshotMode.INITIAL;

    Map<String, String> streaming = new TreeMap<>(before);
    streaming.keySet().removeIf(id -> !source.awaitsDrop(id));
    List<Table> pending = new ArrayList<>();
    List<Table> kept = new ArrayList<>();
    Set<String> broken =
        new TreeSet<>(stored == null || output != null ? Set.of() : stored.broken());
    for (Table table : origin.tables()) {
      broken.remove(table.id());
      String fingerprint = before.get(table.id());
      if (fingerprint != null
          && source.canKeepStreaming(fingerprint, table)
          && !(asked && isNamed(source, table, resync))) {
        streaming.put(table.id(), fingerprint);
      } else {
        streaming.remove(table.id());
        (keep ? kept : pending).add(table);
      }
    }

    addRoutedSiblings(routingRoots(source, config), before, origin.tables(), streaming, pending);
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
    Entry.Start start =
        new Entry.Start(
            epoch,
            origin.lineage(),
            origin.ancestors(),
            origin.position(),
            List.copyOf(streaming.keySet()),
            new WriterIdentity(config.name(), source.identity().address(), reason));
    return new RunPlan(origin, start, streaming, pending, kept, broken, notes);
  }

  /** Only a log's sink routes rows. */
  static Function<String, Optional<String>> routingRoots(Source source, SourceConfig config) {
    return config.outputFormat() == OutputFormat.LOG
        ? source::routingRoot
        : fingerprint -> Optional.empty();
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
