package io.tailrace.core.source.state;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.ChunkId;
import io.tailrace.core.log.SnapshotOffset;
import io.tailrace.core.model.Fingerprint;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What a run knows of a snapshot whose chunks are read at different times. */
public final class ResumableSnapshot {
  /**
   * The table as the snapshot began with it, less any columns that were dropped before a resume.
   */
  public final Table shape;

  /** An earlier run began it. */
  public final boolean resumed;

  /** One for each chunk that is under way, where it must not follow a later change of its rows. */
  public final List<ChangedKeys> watchers = new ArrayList<>();

  /** The latest head at which rows were read again. */
  public @Nullable Position lastReread;

  /** The same among those whose keys are forgotten. */
  public @Nullable Position lastForgotten;

  /** The same among those of these whose row the staging table may lack. */
  public @Nullable Position lastForgottenMissing;

  /** That of the table at the stream's position. */
  String fingerprint;

  /** The last chunk that the log has, and what follows it. Null until one is worth storing. */
  @Nullable ChunkId chunk;

  @Nullable String cursor;

  /** The ids of the columns that identify a row; null until a layout has shown them. */
  private @Nullable Set<Integer> key;

  private @Nullable RowKeys keys;

  private ResumableSnapshot(Table shape, String fingerprint, boolean resumed) {
    this.shape = shape;
    this.fingerprint = fingerprint;
    this.resumed = resumed;
  }

  public static ResumableSnapshot of(Table table) {
    return new ResumableSnapshot(table, table.fingerprint(), false);
  }

  /** The table must {@linkplain #fits fit} the offset. */
  public static ResumableSnapshot resume(Table table, String fingerprint, SnapshotOffset stored) {
    List<Table.Column> columns = new ArrayList<>();
    List<String> key = new ArrayList<>(table.key());
    for (Table.Column column : table.columns()) {
      String name = stored.formerNames().getOrDefault(column.id(), column.name());
      if (column.id() <= stored.lastColumn()) {
        columns.add(new Table.Column(column.id(), name, column.type(), column.notNull()));
      }
      if (table.key().contains(column.name())) {
        key.set(table.key().indexOf(column.name()), name);
      }
    }
    Table shape =
        new Table(
            table.id(),
            table.schema(),
            table.name(),
            columns,
            key,
            fingerprint,
            table.family(),
            table.details());
    ResumableSnapshot snapshot = new ResumableSnapshot(shape, fingerprint, true);
    snapshot.chunk = stored.chunk();
    snapshot.cursor = stored.cursor();
    return snapshot;
  }

  /** Whether the table has the columns that it had at the offset, which holds no description. */
  public static boolean fits(Table table, SnapshotOffset stored) {
    return stored.columns().equals(digest(table));
  }

  /** Whether rows that are read under one description can be loaded as if under an earlier one. */
  public static boolean survives(Table before, Table after) {
    Map<Integer, String> types = new HashMap<>();
    before.columns().forEach(column -> types.put(column.id(), column.type()));
    return idsOf(before.key(), before).equals(idsOf(after.key(), after))
        && after.columns().stream()
            .allMatch(it -> types.getOrDefault(it.id(), it.type()).equals(it.type()));
  }

  /** From here on, rows must go by the table's primary key. */
  public void requirePrimaryKey() {
    key = idsOf(shape.key(), shape);
  }

  /**
   * Null if rows of this layout go by another key than those before.
   *
   * @param table as last described
   */
  public @Nullable RowKeys keysOf(Layout layout, Table table) {
    if (keys == null || !keys.isOf(layout)) {
      Set<Integer> ids = idsOf(layout.key(), table);
      key = key == null ? ids : key;
      boolean same = !ids.isEmpty() && ids.size() == layout.key().size() && ids.equals(key);
      keys = same ? new RowKeys(layout) : null;
    }
    return keys;
  }

  SnapshotOffset toOffset(Table now) {
    Map<Integer, String> formerNames = new TreeMap<>();
    shape.columns().forEach(column -> formerNames.put(column.id(), column.name()));
    int last = formerNames.keySet().stream().max(Integer::compare).orElse(0);
    now.columns().forEach(column -> formerNames.remove(column.id(), column.name()));
    return new SnapshotOffset(requireNonNull(chunk), cursor, digest(now), last, formerNames);
  }

  private static String digest(Table table) {
    return Fingerprint.of(
        table.key(),
        table.columns().stream().map(it -> List.of(it.id(), it.name(), it.type())).toList());
  }

  private static Set<Integer> idsOf(List<String> names, Table table) {
    return table.columns().stream()
        .filter(column -> names.contains(column.name()))
        .map(Table.Column::id)
        .collect(Collectors.toSet());
  }
}
