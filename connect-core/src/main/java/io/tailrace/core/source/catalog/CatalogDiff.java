package io.tailrace.core.source.catalog;

import io.tailrace.core.model.Description;
import io.tailrace.core.model.Table;
import io.tailrace.core.selection.Selection;
import io.tailrace.core.source.api.Feed;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The difference between the tables that the log has and those of one catalog snapshot. A source
 * adds what its catalog shows, with its own reasons for a re-snapshot; this sorts the tables into
 * dropped, deselected, broken, to be snapshotted and described, and tells the feed in a safe order.
 */
public final class CatalogDiff {
  /** A source's judgement of one table, which may take a query. */
  @FunctionalInterface
  public interface SnapshotReason {
    /** Why the target lacks the table's rows or cannot trust them; see {@link Feed#invalidate}. */
    Optional<String> find() throws SQLException;
  }

  private final Feed feed;
  private final boolean first;
  private final Set<String> selected = new HashSet<>();
  private final List<Description> dropped = new ArrayList<>();
  private final List<String> deselected = new ArrayList<>();
  private final List<Runnable> breakages = new ArrayList<>();
  private final List<Table> mended = new ArrayList<>();
  private final Map<String, Runnable> invalidations = new LinkedHashMap<>();
  private final List<Description> described = new ArrayList<>();

  /**
   * Tells the feed nothing before {@link #announce}.
   *
   * @param first whether the run has yet to confirm its tables' schemas. They are then described
   *     even if unchanged, as an earlier run may have described a change that was undone since
   */
  public CatalogDiff(Feed feed, boolean first) {
    this.feed = feed;
    this.first = first;
  }

  /**
   * Adds a selected table that can be mirrored.
   *
   * @param changed whether it differs from what the source last told the feed
   */
  public void add(Table table, boolean changed, SnapshotReason reason) throws SQLException {
    String id = table.id();
    selected.add(id);
    boolean pending = feed.pendingTables().contains(id);
    boolean streaming = feed.streamingTables().contains(id);
    // Once a snapshot has begun, the source judges a loss as it does for any streaming table.
    Optional<String> why = changed && pending && !streaming ? Optional.empty() : reason.find();
    if (why.isEmpty() && changed && pending) {
      // A comparison does not tell when the change happened, and so which rows were read before it.
      why = Optional.of("its schema changed during its copy");
    }
    if (why.isPresent()) {
      String cause = why.get();
      invalidations.put(id, () -> feed.invalidate(table, cause));
      return;
    }
    if (feed.brokenTables().contains(id)) {
      mended.add(table);
    }
    if (changed || (first && streaming && !pending)) {
      described.add(table);
    }
  }

  /** Adds a selected table that cannot be mirrored; see {@link Feed#markBroken}. */
  public void addBroken(String id, String label, String cause) {
    selected.add(id);
    breakages.add(() -> feed.markBroken(id, label, cause));
  }

  /** Adds a description that goes to the feed in one step with the others. */
  public void addDescription(Description description) {
    described.add(description);
  }

  /**
   * Adds those of the known tables that have not been added so far. The target loses one only if it
   * no longer exists, and had not been excluded before it went.
   *
   * @param known the ids of the tables that the target may have
   * @param mayExist false only for a table that is known to be dropped
   */
  public void addDeparted(Set<String> known, Predicate<String> mayExist, Selection selection) {
    for (String id : known) {
      if (selected.contains(id)) {
        continue;
      }
      if (!mayExist.test(id) && !selection.excludesId(id)) {
        dropped.add(new Description.Dropped(id));
      } else if (feed.streamingTables().contains(id)
          || feed.pendingTables().contains(id)
          || feed.brokenTables().contains(id)) {
        deselected.add(id);
      }
    }
  }

  /** Whether this comparison has found a reason to snapshot the table. */
  public boolean invalidates(String id) {
    return invalidations.containsKey(id);
  }

  public void announce() {
    announce(feed::describe);
  }

  /**
   * Tells the feed. States come first, so that no description is applied to rows that it does not
   * fit. Drops and descriptions are one step, as one table may have taken another's name.
   *
   * @param describe passes them to {@link Feed#describe}, for a source that adds to or filters them
   * @return the ids of the tables that have left the selection, and that the target keeps
   */
  public List<String> announce(Consumer<List<Description>> describe) {
    deselected.forEach(feed::forget);
    breakages.forEach(Runnable::run);
    mended.forEach(feed::readmit);
    invalidations.values().forEach(Runnable::run);
    describe.accept(Stream.concat(dropped.stream(), described.stream()).toList());
    if (first) {
      described.forEach(description -> feed.confirmSchema(description.id()));
    }
    return deselected;
  }
}
