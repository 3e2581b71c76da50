package io.tailrace.core.log;

import io.tailrace.core.model.Fingerprint;
import io.tailrace.core.model.Json;
import io.tailrace.core.model.Position;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * What Connect stores for a source. Every record carries one that is safe to resume from.
 *
 * @param position the end of the last whole transaction
 * @param streaming the fingerprints, by id, of the tables whose changes the log has up to there
 * @param snapshots those of these tables whose snapshot is under way
 * @param copying whether any table's snapshot is pending
 * @param notes values of the source's own, and the last resync request that was taken up
 */
public record SourceOffset(
    String epoch,
    String lineage,
    Position position,
    Map<String, String> streaming,
    Map<String, SnapshotOffset> snapshots,
    boolean copying,
    Map<String, String> notes) {

  /** The note of the last {@code resync.id} that was taken up. */
  public static final String RESYNC = "resync";

  /** The note of that request's patterns that named no selected table. */
  public static final String RESYNC_UNMATCHED = "resync.unmatched";

  /** The key of the {@link #seal()}. */
  public static final String SEAL = "seal";

  /** The note of the ids of all mirrored tables. */
  public static final String LISTED = "listed";

  /** The note of the ids of the broken tables. */
  public static final String BROKEN = "broken";

  /** The note of how many tables' snapshots are pending, for operators. */
  public static final String PENDING = "pending";

  /** The note of what the selection's rules have matched. */
  public static final String MATCHES = "matches";

  private static final long FORMAT = 1;
  private static final String NOTE = "note.";
  private static final String SNAPSHOT = "snapshot.";

  /** A table under way is stored apart, so that nothing can take it for finished. */
  private record Unfinished(String fingerprint, SnapshotOffset snapshot) {}

  /** One entry only, because Connect looks a partition up by its serialised bytes. */
  public static Map<String, String> partition(String topicPrefix) {
    return Map.of("log", topicPrefix);
  }

  /** The streaming and the broken tables, and the pending ones if the source has listed them. */
  public Set<String> listed() {
    Set<String> ids = idsIn(LISTED);
    ids.addAll(streaming.keySet());
    ids.addAll(broken());
    return ids;
  }

  /** The streaming tables whose snapshot is not under way. */
  public Set<String> finished() {
    Set<String> ids = new TreeSet<>(streaming.keySet());
    ids.removeAll(snapshots.keySet());
    return ids;
  }

  /** 0 also if the release that stored it did not count them. */
  public int pendingTables() {
    return copying ? Integer.parseInt(notes.getOrDefault(PENDING, "0")) : 0;
  }

  public Set<String> broken() {
    return idsIn(BROKEN);
  }

  private Set<String> idsIn(String note) {
    Set<String> ids = new TreeSet<>();
    Collections.addAll(ids, notes.getOrDefault(note, "").split(" ", -1));
    ids.remove("");
    return ids;
  }

  /** Tells a position that a task reached from one that was typed in. */
  public String seal() {
    return Fingerprint.of(epoch, lineage, position);
  }

  /** The flat form, of strings and integers only, that Connect can store. */
  public Map<String, Object> toMap() {
    Map<String, Object> map = new LinkedHashMap<>();
    map.put("format", FORMAT);
    map.put("position", position.toString());
    map.put("lineage", lineage);
    map.put("epoch", epoch);
    map.put(SEAL, seal());
    if (copying) {
      map.put("copying", "true");
    }
    StringJoiner tables = new StringJoiner(" ");
    streaming.forEach(
        (id, fingerprint) -> {
          SnapshotOffset snapshot = snapshots.get(id);
          if (snapshot == null) {
            tables.add(id + '=' + fingerprint);
          } else {
            map.put(SNAPSHOT + id, Json.write(new Unfinished(fingerprint, snapshot)));
          }
        });
    map.put("finished", tables.toString());
    notes.forEach((key, value) -> map.put(NOTE + key, value));
    return map;
  }

  /** The flat form for a record to carry. It costs nothing unless Connect comes to store it. */
  public Map<String, Object> forRecord(@Nullable OutputMark mark) {
    return new LazyMap<>(
        () -> {
          Map<String, Object> map = toMap();
          if (mark != null) {
            map.put(OutputMark.KEY, mark.text());
          }
          return map;
        }) {
      // With exactly-once support Connect hashes every record, which must not build the map.
      @Override
      public int hashCode() {
        return position.hashCode();
      }
    };
  }

  /** Reads the flat form, or throws a {@link ConnectException} that names what is wrong with it. */
  public static SourceOffset fromMap(Map<String, ?> map) {
    try {
      if (!text(map, "format").equals(Long.toString(FORMAT))) {
        throw new IllegalArgumentException(
            "it has format " + map.get("format") + " and this release reads format " + FORMAT);
      }
      Map<String, String> streaming = new TreeMap<>();
      for (String table : text(map, "finished").strip().split("\\s+", -1)) {
        int equals = table.indexOf('=');
        if (equals > 0) {
          streaming.put(table.substring(0, equals), table.substring(equals + 1));
        } else if (!table.isEmpty()) {
          throw new IllegalArgumentException("'" + table + "' in finished is not id=fingerprint");
        }
      }
      Map<String, String> notes = new TreeMap<>();
      Map<String, SnapshotOffset> snapshots = new TreeMap<>();
      for (String key : map.keySet()) {
        if (key.startsWith(NOTE)) {
          notes.put(key.substring(NOTE.length()), text(map, key));
        } else if (key.startsWith(SNAPSHOT)) {
          Unfinished table = Json.read(text(map, key), Unfinished.class);
          streaming.put(key.substring(SNAPSHOT.length()), table.fingerprint());
          snapshots.put(key.substring(SNAPSHOT.length()), table.snapshot());
        }
      }
      return new SourceOffset(
          text(map, "epoch"),
          text(map, "lineage"),
          Position.parse(text(map, "position")),
          streaming,
          snapshots,
          // The first release tells it by the position from which it kept the history.
          map.get("copying") != null || map.get("retain") != null,
          notes);
    } catch (IllegalArgumentException e) {
      throw new ConnectException(
          "The source offset cannot be read: %s. Use the release that wrote it, or reset the connector's offsets to copy everything afresh."
              .formatted(e.getMessage()),
          e);
    }
  }

  private static String text(Map<String, ?> map, String key) {
    Object value = map.get(key);
    if (value == null) {
      throw new IllegalArgumentException("it has no " + key);
    }
    return value.toString();
  }
}
