package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Table.Column;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A snapshot on the stand-in target, as one transaction sees it.
 *
 * @param topicEnds how long each partition was when it began
 * @param loadedElsewhere by key. All versions share it, since no rollback takes these rows back
 * @param named the chunks that lie beside the log
 * @param queuedAtEnd the length of the queue at the snapshot's end; -1 until then
 */
record SimulatedStagingTable(
    Entry.SnapshotBegin begin,
    List<Integer> topicEnds,
    Map<String, Entry.SnapshotRows> loadedElsewhere,
    List<Entry.SnapshotRows> loaded,
    List<Entry.SnapshotChunk> named,
    boolean resumed,
    int queuedAtEnd) {

  SimulatedStagingTable(Entry.SnapshotBegin begin, List<Integer> topicEnds) {
    this(begin, topicEnds, new LinkedHashMap<>(), List.of(), List.of(), false, -1);
  }

  @SuppressWarnings("ReferenceEquality")
  boolean isSameAs(SimulatedStagingTable other) {
    return other != null && other.begin == begin;
  }

  SimulatedStagingTable load(Entry.SnapshotRows rows, String key, boolean elsewhere) {
    assertThat(queuedAtEnd).as("the end that precedes rows").isNegative();
    if (elsewhere || loadedElsewhere.containsKey(key)) {
      loadedElsewhere.putIfAbsent(key, rows);
      return this;
    }
    return new SimulatedStagingTable(
        begin, topicEnds, loadedElsewhere, plus(loaded, rows), named, resumed, -1);
  }

  SimulatedStagingTable name(Entry.SnapshotChunk chunk) {
    assertThat(queuedAtEnd).as("the end that precedes a chunk").isNegative();
    return chunk.location() == null
        ? this
        : new SimulatedStagingTable(
            begin, topicEnds, loadedElsewhere, loaded, plus(named, chunk), resumed, -1);
  }

  SimulatedStagingTable resume() {
    return new SimulatedStagingTable(
        begin, topicEnds, loadedElsewhere, loaded, named, true, queuedAtEnd);
  }

  SimulatedStagingTable end(int queued) {
    assertThat(queuedAtEnd).as("an earlier end").isNegative();
    return new SimulatedStagingTable(
        begin, topicEnds, loadedElsewhere, loaded, named, resumed, queued);
  }

  private static <T> List<T> plus(List<T> list, T element) {
    return Stream.concat(list.stream(), Stream.of(element)).toList();
  }

  /** Keeps any one row of each key, and applies the queue. */
  Content replay(List<Entry.SnapshotRows> beside, List<Entry> queue, Conditions conditions) {
    List<Column> columns = begin.table().columns();
    List<String> rows = new ArrayList<>();
    Stream.of(loaded, List.copyOf(loadedElsewhere.values()), beside)
        .flatMap(List::stream)
        .forEach(part -> rows.addAll(widened(part)));
    Collections.shuffle(rows, conditions.random);
    Set<Character> unexplained = new HashSet<>();
    if (begin.id() != null && conditions.keeps(Rule.REMOVE_DUPLICATES)) {
      Map<Character, String> kept = new HashMap<>();
      for (String row : rows) {
        String first = kept.putIfAbsent(Content.key(row), row);
        conditions.reachIf(first != null, Situation.DUPLICATED_KEY);
        if (first != null && !(resumed && first.equals(row))) {
          unexplained.add(Content.key(row));
        }
      }
      rows.clear();
      rows.addAll(kept.values());
    }
    conditions.reachIf(resumed, Situation.END_OF_A_RESUMED_SNAPSHOT);

    Content content = new Content(columns, rows);
    for (Entry entry : queue.subList(0, queuedAtEnd)) {
      content = apply(content, entry, unexplained, conditions);
    }
    if (columns.stream().allMatch(content::has)) {
      assertThat(unexplained).as("keys that came twice for no reason in " + content).isEmpty();
    }
    for (Entry entry : queue.subList(queuedAtEnd, queue.size())) {
      content = apply(content, entry, unexplained, conditions);
    }
    return content;
  }

  private Content apply(
      Content content, Entry entry, Set<Character> unexplained, Conditions conditions) {
    if (entry instanceof Entry.BackfillReshape reshape) {
      conditions.reached.add(Situation.RESHAPE_IN_THE_QUEUE);
      return content.reshaped(reshape.table().columns());
    }
    Entry.BackfillWrite write = (Entry.BackfillWrite) entry;
    if (!write.transaction().position().isAfter(begin.position())) {
      return content;
    }
    conditions.reachIf(begin.id() == null, Situation.EXACT_SNAPSHOT_WITH_CHANGES);
    Change change = write.change();
    unexplained.remove(Content.key(change.row().text()));
    if (change.before() != null) {
      unexplained.remove(Content.key(change.before().text()));
    }
    return content.after(change);
  }

  /** As COPY does, this goes by the columns' names. */
  private List<String> widened(Entry.SnapshotRows part) {
    List<Column> columns = begin.table().columns();
    List<String> names = part.layout().names();
    Content given =
        new Content(
            columns.stream().filter(column -> names.contains(column.name())).toList(),
            part.text().lines().toList());
    assertThat(names).as("the columns of rows to load").isEqualTo(given.names());
    return given.rows().stream().map(row -> given.project(row, columns, false)).toList();
  }
}
