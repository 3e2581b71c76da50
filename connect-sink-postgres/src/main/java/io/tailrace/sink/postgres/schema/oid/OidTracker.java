package io.tailrace.sink.postgres.schema.oid;

import io.tailrace.sink.postgres.schema.catalog.LeftOutListing;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.oid.OidStore.Entry;
import io.tailrace.sink.postgres.schema.oid.OidStore.State;
import io.tailrace.sink.postgres.schema.oid.ReferentResolver.Referent;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Gives each object that a value names the oid that stands for it in the log's rows, and keeps that
 * the object's own. While the target lacks the object, and once the source has dropped it, the oid
 * is one that names nothing. The rows always agree with the store, so the two may lag behind the
 * target's catalog until the commit.
 */
final class OidTracker {
  /** While objects are still arriving, rewriting values takes at most this share of the time. */
  private static final int REST_PER_WORK = 10;

  private final SchemaGraph graph;
  private final DdlExecutor ddl;
  private final OidStore store;
  private final ReferentResolver referents;
  private final StoredOidRewriter stored;
  private final LeftOutListing leftOut;

  /** Those that the target turns out not to get, or whose oid on the source nobody has told. */
  private final List<Entry> lost = new ArrayList<>();

  private boolean opened;
  private boolean any;
  private boolean due = true;
  private long restUntil = System.nanoTime();

  OidTracker(
      SchemaGraph graph,
      DdlExecutor ddl,
      OidStore store,
      ReferentResolver referents,
      StoredOidRewriter stored,
      LeftOutListing leftOut) {
    this.graph = graph;
    this.ddl = ddl;
    this.store = store;
    this.referents = referents;
    this.stored = stored;
    this.leftOut = leftOut;
  }

  /** Objects may have come, gone or been built anew. */
  void changed() {
    due = true;
  }

  void startOver() throws SQLException {
    store.clear();
    lost.clear();
  }

  /** The oid to write for an object; empty if the target will not have it. */
  Optional<Long> oid(Referent referent) throws SQLException {
    open();
    Optional<Entry> known = store.find(referent);
    if (known.isPresent()) {
      return known.map(Entry::oid);
    }
    long own = ownOids(List.of(referent)).get(0);
    State state = state(referent, own).orElse(null);
    if (state == null) {
      return Optional.empty();
    }
    if (state == State.PRESENT && store.standsForAnother(referent, own)) {
      state = State.AWAITED;
    }
    any = true;
    due |= state == State.AWAITED;
    return Optional.of(enter(referent, state, own));
  }

  /** Rewrites the values whose objects have other oids by now. No rows may be buffered. */
  void follow() throws SQLException {
    if (!due) {
      return;
    }
    open();
    due = false;
    if (!any) {
      return;
    }
    lost.clear();
    // Oids are vacated first, since an arriving object may have one of them.
    Map<Entry, Long> leaving = new HashMap<>();
    for (Entry entry : store.overtaken()) {
      leaving.put(entry, enter(entry.referent(), entry.state(), 0));
    }
    stored.replace(leaving);
    leaving.clear();

    List<Entry> entries = store.described();
    List<Long> oids = ownOids(entries.stream().map(Entry::referent).toList());
    Map<Entry, Long> arriving = new HashMap<>();
    boolean awaits = false;
    for (int i = 0; i < entries.size(); i++) {
      Entry entry = entries.get(i);
      long own = oids.get(i);
      State state = state(entry.referent(), own).orElse(null);
      awaits |= state == State.AWAITED;
      if (state == null) {
        lost.add(entry);
      } else if (state != State.PRESENT && state != entry.state()) {
        leaving.put(entry, enter(entry.referent(), state, own));
      } else if (state == State.PRESENT && own != entry.oid()) {
        arriving.put(entry, own);
      }
    }
    stored.replace(leaving);
    arrive(arriving, awaits);
  }

  /** Like {@link #follow}, and puts nothing off. */
  void rewriteNow() throws SQLException {
    restUntil = System.nanoTime();
    follow();
  }

  /** Each of many first snapshots would otherwise have a large table of names read once more. */
  private void arrive(Map<Entry, Long> arriving, boolean moreToCome) throws SQLException {
    long start = System.nanoTime();
    if (arriving.isEmpty()) {
      return;
    }
    if (moreToCome
        && start - restUntil < 0
        && arriving.keySet().stream().allMatch(entry -> entry.state() == State.AWAITED)) {
      due = true;
      return;
    }
    for (Map.Entry<Entry, Long> move : arriving.entrySet()) {
      enter(move.getKey().referent(), State.PRESENT, move.getValue());
    }
    stored.replace(arriving);
    restUntil = System.nanoTime() + (System.nanoTime() - start) * REST_PER_WORK;
  }

  /** Breaks a table that follows the source, if {@link #follow} has left it a value unmatched. */
  void requireAll() throws SQLException {
    stored.refuse(lost);
    for (Entry entry : lost) {
      store.remove(entry.referent());
    }
    lost.clear();
  }

  /** A dump has values as names, so a restore has given them their objects' new oids. */
  private void open() throws SQLException {
    if (opened) {
      return;
    }
    opened = true;
    any = !store.isEmpty();
    for (Entry entry : any ? store.described() : List.<Entry>of()) {
      if (entry.restored() && entry.state() == State.PRESENT) {
        enter(entry.referent(), State.PRESENT, ownOids(List.of(entry.referent())).get(0));
      }
    }
  }

  /** Returns the oid that is to stand for the object in this state. */
  private long enter(Referent referent, State state, long own) throws SQLException {
    long oid =
        switch (state) {
          case PRESENT -> own;
          case AWAITED -> store.vacant(referent, Optional.empty());
          case GONE -> store.vacant(referent, referent.oid());
        };
    if (state == State.GONE && !referent.oid().equals(Optional.of(oid))) {
      ddl.warn(
          "Values hold oids of objects that the source has dropped. Where the target has an object with such an oid, they get another that names nothing");
    }
    store.put(referent, oid, state);
    return oid;
  }

  private Optional<State> state(Referent referent, long own) {
    Node node = described(referent).orElse(null);
    if (node == null) {
      return referent.oid().map(oid -> State.GONE);
    }
    boolean coming =
        node.wanted != null
            && !leftOut.isHopeless(node.id)
            && !isUnselected(node.id)
            && !isUnselected(node.want().owner())
            && (node.applied == null || (own == 0 && node.is(Kind.TABLE)));
    if (coming) {
      return Optional.of(State.AWAITED);
    }
    return own == 0 ? Optional.empty() : Optional.of(State.PRESENT);
  }

  private boolean isUnselected(@Nullable String id) {
    Node node = graph.find(id);
    return node != null && node.unselected;
  }

  private Optional<Node> described(Referent referent) {
    return Optional.ofNullable(graph.find(referent.id())).filter(node -> node.source != null);
  }

  /** The target's oid of each object, or 0. */
  private List<Long> ownOids(List<Referent> all) throws SQLException {
    String oids =
        all.stream()
            .map(it -> described(it).isPresent() ? referents.oid(it) : "NULL")
            .collect(Collectors.joining(", "));
    String query = "SELECT coalesce(o, 0) FROM unnest(ARRAY[" + oids + "]::oid[]) o";
    return ddl.catalog().rows(query).stream().map(row -> Long.valueOf(row.get(0))).toList();
  }
}
