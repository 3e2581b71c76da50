package io.tailrace.source.postgres.ddl;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.core.model.Json;
import io.tailrace.core.model.Position;
import io.tailrace.core.source.api.Feed;
import io.tailrace.source.postgres.ddl.event.DdlEvent;
import io.tailrace.source.postgres.ddl.watch.CatalogSnapshot;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Renaming an enum's label, or adding or dropping an attribute, waits for no writer. The rows of a
 * transaction that such a command overtook come after it in the stream, but in the text that they
 * had before it. The target would refuse or misread them, so their tables get a re-snapshot. So do
 * those of a type that changed without an event, at a place in the stream that nobody knows.
 */
final class TypeTextGuard {
  /** The offset's note that holds {@link #changedAt}, since such a writer may outlast the task. */
  private static final String CHANGES_NOTE = "respelled";

  /** The note that holds {@link #digests}. */
  private static final String DIGESTS_NOTE = "spellings";

  private final SchemaCache cache;

  /** For each type that no event has changed since a catalog snapshot, its digest in that one. */
  private final Map<String, String> digests = new TreeMap<>();

  /** For each type, the end of the last transaction that changed the text of its values. */
  private final Map<String, Position> changedAt = new TreeMap<>();

  /** The tables whose rows in the open transaction would have such a text. */
  private final Set<String> overtaken = new HashSet<>();

  private Position end = Position.address(0);

  TypeTextGuard(SchemaCache cache, Map<String, String> notes) {
    this.cache = cache;
    Json.read(notes.getOrDefault(CHANGES_NOTE, "{}"), JsonNode.class)
        .properties()
        .forEach(type -> changedAt.put(type.getKey(), Position.parse(type.getValue().asText())));
    Json.read(notes.getOrDefault(DIGESTS_NOTE, "{}"), JsonNode.class)
        .properties()
        .forEach(type -> digests.put(type.getKey(), type.getValue().asText()));
  }

  /** The stream gives no first change, but 0, for a transaction that a subscription applied. */
  void begin(Position firstChange, Position transactionEnd) {
    end = transactionEnd;
    overtaken.clear();
    changedAt.forEach(
        (type, at) -> {
          if (firstChange.major() != 0 && at.isAfter(firstChange)) {
            overtaken.addAll(cache.tablesUsing(type::equals));
            cache.reroute();
          }
        });
  }

  void follow(DdlEvent event, Feed feed) {
    event.dropped().forEach(changedAt::remove);
    List<String> respelled =
        event.changed().stream()
            .filter(id -> event.respells() || isRowTypeInUse(event, id))
            .toList();
    if (!respelled.isEmpty()) {
      respelled.forEach(type -> changedAt.put(type, end));
      feed.note(CHANGES_NOTE, Json.write(changedAt));
    }
    if (digests.keySet().removeAll(Set.copyOf(event.changed()))) {
      feed.note(DIGESTS_NOTE, Json.write(digests));
    }
  }

  /** A view, an unlogged table and a foreign one get columns without a word to those writers. */
  private boolean isRowTypeInUse(DdlEvent event, String id) {
    return (event.mayReplaceView() || event.command().matches("ALTER (FOREIGN )?TABLE"))
        && cache.table(id).isEmpty()
        && cache.mayBeUsed(id);
  }

  /** With event triggers, before a catalog snapshot is applied. */
  void compare(CatalogSnapshot snapshot, Feed feed) {
    Map<String, String> now = new TreeMap<>(snapshot.descriptions().index().textDigests());
    now.keySet().removeIf(type -> cache.isNewerThan(snapshot, type));
    now.forEach(
        (type, digest) -> {
          if (!digests.getOrDefault(type, digest).equals(digest)) {
            cache.invalidateUsers(feed, Set.of(type), table -> SchemaCache.has(feed, table));
          }
        });
    if (!now.equals(digests)) {
      digests.clear();
      digests.putAll(now);
      feed.note(DIGESTS_NOTE, Json.write(digests));
    }
  }

  /** Before the open transaction's first change to a table. */
  void relation(String table, Feed feed) {
    if (overtaken.remove(table)) {
      cache.invalidate(feed, table, "a type that it uses was altered while a transaction wrote it");
    }
  }
}
