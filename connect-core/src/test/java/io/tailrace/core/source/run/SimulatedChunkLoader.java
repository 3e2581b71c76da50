package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.ChunkLocation;
import io.tailrace.core.log.Entry;
import io.tailrace.core.log.EntryReader;
import io.tailrace.core.log.Frame;
import io.tailrace.core.sink.api.TableException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads the chunks that lie beside the log for the stand-in target: late, and in any order. */
final class SimulatedChunkLoader {
  private final SimulatedTopic topic;
  private final Conditions conditions;

  /** By the run of their frames. */
  private final Map<String, List<Entry.SnapshotRows>> loaded = new HashMap<>();

  SimulatedChunkLoader(SimulatedTopic topic, Conditions conditions) {
    this.topic = topic;
    this.conditions = conditions;
  }

  List<Integer> topicEnds() {
    return topic.partitions.stream().map(List::size).toList();
  }

  void loadOneOf(List<Entry.SnapshotChunk> named) {
    List<Entry.SnapshotChunk> left = named.stream().filter(chunk -> !isLoaded(chunk)).toList();
    if (!left.isEmpty()) {
      load(left.get(conditions.random.nextInt(left.size())));
    }
  }

  boolean hasLoaded(List<Entry.SnapshotChunk> named) throws TableException {
    for (Entry.SnapshotChunk chunk : named) {
      requireRetained(chunk);
    }
    return named.stream().allMatch(this::isLoaded);
  }

  /** Loads what is still missing. */
  List<Entry.SnapshotRows> rowsFor(SimulatedStagingTable table) throws SQLException {
    List<Entry.SnapshotRows> rows = new ArrayList<>();
    for (Entry.SnapshotChunk chunk : table.named()) {
      requireRetained(chunk);
      load(chunk);
      if (!isLoaded(chunk)) {
        throw new SQLException("a chunk has yet to arrive");
      }
      conditions.reached.add(Situation.CHUNK_BESIDE_THE_LOG);
      rows.addAll(loaded.get(chunk.location().run()));
    }
    if (!conditions.keeps(Rule.LOAD_ONLY_NAMED_CHUNKS)) {
      rows.addAll(unnamedRows(table));
    }
    return rows;
  }

  private boolean isLoaded(Entry.SnapshotChunk chunk) {
    return loaded.containsKey(chunk.location().run());
  }

  private boolean hasExpired(ChunkLocation location) {
    return location.first() < topic.starts[location.partition()];
  }

  private void requireRetained(Entry.SnapshotChunk chunk) throws TableException {
    if (!isLoaded(chunk) && hasExpired(chunk.location())) {
      throw TableException.broken(List.of(chunk.table()), "A chunk has expired.", null);
    }
  }

  private void load(Entry.SnapshotChunk chunk) {
    ChunkLocation at = chunk.location();
    if (isLoaded(chunk) || hasExpired(at)) {
      return;
    }
    List<Object> records = topic.partitions.get(at.partition());
    boolean located = conditions.keeps(Rule.NAME_AFTER_THE_ACKNOWLEDGEMENT);
    int end = located ? (int) at.last() + 1 : records.size();
    Optional<List<Entry.SnapshotRows>> found =
        read(at.run(), records.subList((int) at.first(), end));
    if (located) {
      assertThat(found.orElseThrow().stream().flatMap(rows -> rows.text().lines()).count())
          .as("the rows of " + chunk)
          .isEqualTo(chunk.rows());
    }
    found.ifPresent(rows -> loaded.put(at.run(), rows));
  }

  /** Empty unless the records have all frames of the run. */
  private static Optional<List<Entry.SnapshotRows>> read(String run, List<Object> records) {
    EntryReader reader = new EntryReader();
    List<Entry.SnapshotRows> rows = new ArrayList<>();
    long expected = 0;
    for (Object value : records) {
      Frame frame = Frame.from(value);
      if (frame.run().equals(run) && frame.sequence() == expected) {
        expected++;
        reader.add(frame.body());
        for (Entry entry = reader.next(); entry != null; entry = reader.next()) {
          rows.add((Entry.SnapshotRows) entry);
        }
        if (frame.end() == Frame.End.WHOLE) {
          return Optional.of(rows);
        }
      }
    }
    return Optional.empty();
  }

  /** The table's other chunks that have arrived since its snapshot began. */
  private List<Entry.SnapshotRows> unnamedRows(SimulatedStagingTable table) {
    List<Entry.SnapshotRows> rows = new ArrayList<>();
    for (int partition = 1; partition < topic.partitions.size(); partition++) {
      List<Object> all = topic.partitions.get(partition);
      List<Object> since = all.subList(table.topicEnds().get(partition), all.size());
      since.stream()
          .map(value -> Frame.from(value).run())
          .distinct()
          .filter(run -> !loaded.containsKey(run))
          .forEach(run -> read(run, since).ifPresent(rows::addAll));
    }
    rows.removeIf(part -> !part.layout().equals(table.begin().table().layout()));
    return rows;
  }
}
