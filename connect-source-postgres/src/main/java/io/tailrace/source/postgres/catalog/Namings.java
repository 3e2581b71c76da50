package io.tailrace.source.postgres.catalog;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.source.Feed;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * A value of {@code regclass} or its kin travels as a name, which the sink looks up among the
 * descriptions before it. So a table of such values is copied again wherever the two may be out of
 * step: when a name changes during its copy, and when only a look finds that one has.
 */
final class Namings {
  /** The offset's note with the digest of the names, for a stream that reports no commands. */
  private static final String NOTE = "names";

  private static final String REASON = "its values name objects, and names have changed";

  private static final Pattern NAME_TYPE =
      Pattern.compile("reg(class|type|proc|procedure|namespace|collation)(\\[])?");

  private final Known known;

  /** By id, as of the stream's position. */
  private final Map<String, String> names = new HashMap<>();

  private String digest = "";

  Namings(Known known) {
    this.known = known;
  }

  /** Whether values of a type, as format_type spells it, can name a described object. */
  static boolean isNameType(String type) {
    return NAME_TYPE.matcher(type).matches();
  }

  /** A change between an integer and such a type rewrites nothing, but the target's oids differ. */
  static boolean reinterprets(Outline before, Outline after) {
    Map<Integer, String> types = new HashMap<>();
    before.table().columns().forEach(column -> types.put(column.id(), column.type()));
    return after.table().columns().stream()
        .anyMatch(
            column -> {
              String was = types.getOrDefault(column.id(), column.type());
              return !was.equals(column.type())
                  && (was.startsWith("reg")
                      || column.type().startsWith("reg")
                      || before.namesObjects() != after.namesObjects());
            });
  }

  void open(Look look) {
    names.putAll(look.descriptions().names());
  }

  void resume(SourceOffset offset) {
    digest = offset.notes().getOrDefault(NOTE, "");
  }

  /** In a unit: the names that a command has left, and the ids that it has dropped. */
  void follow(Map<String, String> told, Collection<String> dropped, Feed feed) {
    boolean changed = false;
    for (String id : dropped) {
      changed |= names.remove(id) != null;
    }
    for (Map.Entry<String, String> name : told.entrySet()) {
      String before = names.put(name.getKey(), name.getValue());
      changed |= before != null && !before.equals(name.getValue());
    }
    if (changed) {
      invalidate(feed, false);
    }
  }

  /** Before a look is applied. */
  void compare(Look look, Feed feed, boolean triggers) {
    Map<String, String> now = look.descriptions().names();
    boolean changed = false;
    for (Map.Entry<String, String> name : now.entrySet()) {
      if (!known.isNewerThan(look.snapshot(), name.getKey())
          && !known.isNewerThan(look.snapshot(), look.descriptions().subject(name.getKey()))) {
        changed |= !name.getValue().equals(names.put(name.getKey(), name.getValue()));
      }
    }
    String before = digest;
    if (!triggers) {
      changed |= names.keySet().retainAll(now.keySet());
      digest = known.tablesThatName().isEmpty() ? "" : Shape.digest(new TreeMap<>(now));
    }
    if (changed || (!before.isEmpty() && !before.equals(digest))) {
      invalidate(feed, true);
    }
    // Last, so that no offset has the new digest and lacks the copies that it calls for.
    if (!before.equals(digest)) {
      feed.note(NOTE, digest);
    }
  }

  private void invalidate(Feed feed, boolean finishedToo) {
    for (String table : known.tablesThatName()) {
      if (finishedToo ? Known.has(feed, table) : feed.owing().contains(table)) {
        known.invalidate(feed, table, REASON);
      }
    }
  }
}
