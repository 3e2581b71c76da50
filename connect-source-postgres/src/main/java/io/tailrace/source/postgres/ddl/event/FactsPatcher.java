package io.tailrace.source.postgres.ddl.event;

import io.tailrace.core.model.Json;
import io.tailrace.source.postgres.catalog.ObjectFacts;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Keeps the facts that later events may amend, and makes the facts of those events whole. */
public final class FactsPatcher {
  /** More than one command's objects can take. */
  private static final long MOST_CHARACTERS = 32 << 20;

  /** By state, oldest first: an object's facts and then those of all that it uses, as JSON. */
  private final Map<String, String> kept = new LinkedHashMap<>();

  private long characters;

  /**
   * The event's facts, with those from earlier events that they need. Such earlier ones may be out
   * of date. Empty if the stream began after the event that this one amends.
   */
  public Optional<List<ObjectFacts>> complete(DdlEvent event) {
    Map<String, ObjectFacts> all = new HashMap<>();
    event.facts().forEach(facts -> all.put(facts.id(), facts));
    boolean whole = true;
    for (FactsPatch edit : event.edits()) {
      ObjectFacts news = all.get(edit.id());
      if (news != null && edit.base() != null) {
        List<ObjectFacts> earlier = take(edit.base());
        Optional<ObjectFacts> amended =
            earlier.stream().findFirst().flatMap(was -> edit.amend(was, news));
        earlier.forEach(facts -> all.putIfAbsent(facts.id(), facts));
        all.compute(edit.id(), (id, partial) -> amended.orElse(null));
        whole &= amended.isPresent();
      }
    }
    if (!whole) {
      return Optional.empty();
    }
    for (FactsPatch edit : event.edits()) {
      if (all.containsKey(edit.id())) {
        keep(edit.state(), closure(edit.id(), all));
      }
    }
    return Optional.of(List.copyOf(all.values()));
  }

  private List<ObjectFacts> take(String state) {
    String text = kept.remove(state);
    if (text == null) {
      return List.of();
    }
    characters -= text.length();
    return List.of(Json.read(text, ObjectFacts[].class));
  }

  private void keep(String state, List<ObjectFacts> facts) {
    String text = Json.write(facts);
    String replaced = kept.put(state, text);
    characters += text.length() - (replaced == null ? 0 : replaced.length());
    for (Iterator<String> oldest = kept.values().iterator(); characters > MOST_CHARACTERS; ) {
      characters -= oldest.next().length();
      oldest.remove();
    }
  }

  private static List<ObjectFacts> closure(String root, Map<String, ObjectFacts> all) {
    Map<String, ObjectFacts> reached = new LinkedHashMap<>();
    Deque<String> todo = new ArrayDeque<>(List.of(root));
    while (!todo.isEmpty()) {
      ObjectFacts facts = all.get(todo.pop());
      if (facts != null && reached.putIfAbsent(facts.id(), facts) == null) {
        todo.addAll(facts.next());
      }
    }
    return List.copyOf(reached.values());
  }
}
