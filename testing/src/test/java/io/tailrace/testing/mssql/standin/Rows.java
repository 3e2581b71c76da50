package io.tailrace.testing.mssql.standin;

import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table's rows in key order, each with its older versions. Commits are numbered by ticks; a
 * reader at a tick sees what was written up to it. One writer at a time, any number of readers.
 */
final class Rows {
  private record Version(long tick, Optional<List<Object>> row, @Nullable Version older) {}

  private final NavigableMap<List<Object>, Version> versions;

  Rows(Comparator<List<Object>> keyOrder) {
    versions = new ConcurrentSkipListMap<>(keyOrder);
  }

  Optional<List<Object>> get(List<Object> key, long tick) {
    return visible(versions.get(key), tick);
  }

  /** The rows from a key prefix on. The tick is asked for each row, so it may move meanwhile. */
  Stream<List<Object>> from(List<Object> prefix, LongSupplier tick) {
    return versions.tailMap(prefix, true).values().stream()
        .map(version -> visible(version, tick.getAsLong()))
        .filter(Optional::isPresent)
        .map(Optional::get);
  }

  /** Stores a row, or its absence, and returns what undoes that. */
  Runnable put(List<Object> key, Optional<List<Object>> row, long tick) {
    Version older = versions.get(key);
    versions.put(key, new Version(tick, row, older));
    return older == null ? () -> versions.remove(key) : () -> versions.put(key, older);
  }

  private static Optional<List<Object>> visible(@Nullable Version newest, long tick) {
    Version version = newest;
    while (version != null && version.tick() > tick) {
      version = version.older();
    }
    return version == null ? Optional.empty() : version.row();
  }
}
