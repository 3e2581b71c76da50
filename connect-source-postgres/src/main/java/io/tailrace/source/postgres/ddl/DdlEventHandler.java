package io.tailrace.source.postgres.ddl;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Description.Dropped.Keep;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Feed;
import io.tailrace.source.postgres.catalog.ObjectFacts;
import io.tailrace.source.postgres.catalog.PublicationStatus;
import io.tailrace.source.postgres.catalog.TableFingerprint;
import io.tailrace.source.postgres.catalog.XidSnapshot;
import io.tailrace.source.postgres.config.CatalogSettings;
import io.tailrace.source.postgres.ddl.cache.FormerTypeIndex;
import io.tailrace.source.postgres.ddl.cache.ObjectNameGuard;
import io.tailrace.source.postgres.ddl.cache.SchemaCache;
import io.tailrace.source.postgres.ddl.event.DdlEvent;
import io.tailrace.source.postgres.ddl.event.FactsPatcher;
import io.tailrace.source.postgres.ddl.watch.CatalogSnapshot;
import io.tailrace.source.postgres.describe.DescriptionReader;
import io.tailrace.source.postgres.describe.DescriptionSet;
import io.tailrace.source.postgres.describe.RoutingRootFinder;
import io.tailrace.source.postgres.describe.TableOutline;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the commands that the event triggers report, in their place in the stream. Whatever it
 * passes over, the next look at the catalog finds.
 */
final class DdlEventHandler {
  private static final Logger LOG = LoggerFactory.getLogger(DdlEventHandler.class);

  private final DescriptionReader reader;
  private final SchemaCache cache;
  private final ObjectNameGuard namings;
  private final FactsPatcher edits = new FactsPatcher();
  private final FormerTypeIndex formerTypes = new FormerTypeIndex();

  /** Commands that this sees ran before the connector came to know the catalog. */
  private final XidSnapshot opened;

  /** The feed does not know partitioned tables, so only this tells that theirs are carried. */
  private final Set<String> sequencesAtOpening;

  /** Of the command under way: the tables that it rewrites, and whether only by casts. */
  private final Map<String, Boolean> rewritten = new LinkedHashMap<>();

  private final Map<String, TableFingerprint.Storage> formerStorage = new HashMap<>();
  private final List<String> lost = new ArrayList<>();
  private final List<Description> dropped = new ArrayList<>();

  DdlEventHandler(
      DescriptionReader reader, SchemaCache cache, ObjectNameGuard namings, CatalogSnapshot first) {
    this.namings = namings;
    this.reader = reader;
    this.cache = cache;
    this.opened = first.xids();
    this.sequencesAtOpening = Set.copyOf(first.descriptions().increments().keySet());
  }

  void follow(DdlEvent event, Feed feed) {
    if (event.rewritten() != null) {
      rewritten.merge(event.rewritten(), event.plain(), Boolean::logicalAnd);
      if (event.storage() != null) {
        formerStorage.putIfAbsent(event.rewritten(), event.storage());
      }
    }
    if (event.lost() != null) {
      lost.addAll(event.lost());
    }
    event.dropped().forEach(id -> dropped.add(new Description.Dropped(id, keep(id, feed))));
    reader.settings().selection().matches().observeDrops(event.dropped());
    if (event.doubt() != null) {
      LOG.warn("The event trigger could not describe a {}: {}", event.command(), event.doubt());
    }
    if (!event.more()) {
      new Command(event, feed).apply();
    }
    event.changed().forEach(id -> cache.changed(id, event.xid()));
    event.dropped().forEach(id -> cache.changed(id, event.xid()));
  }

  /**
   * Null unless a dropped object, if it is a table, was outside the selection. One that the feed
   * lacks may also have been waiting for its copy, unless the selection is a narrow one: in doubt
   * it stays.
   */
  private @Nullable Keep keep(String id, Feed feed) {
    CatalogSettings settings = reader.settings();
    boolean narrow = !settings.managed() || !settings.selection().included().isEmpty();
    if (settings.selection().excludesId(id)
        || (narrow && !SchemaCache.has(feed, id) && !feed.brokenTables().contains(id))) {
      return cache.hasDeparted(id) ? Keep.UNTIL_REPLACED : Keep.FOR_GOOD;
    }
    return null;
  }

  /** Between units: ends a command whose last event never came. */
  void settle(Feed feed) {
    if (!rewritten.isEmpty() || !lost.isEmpty() || !dropped.isEmpty()) {
      finish(feed, List.of());
    }
  }

  private void finish(Feed feed, List<Description> descriptions) {
    if (!dropped.isEmpty()) {
      for (String id : formerTypes.usersOf(dropped.stream().map(Description::id).toList(), feed)) {
        cache.invalidate(feed, id, "a type that it had has been dropped");
      }
    }
    for (String id : rewritten.keySet()) {
      if (SchemaCache.has(feed, id)) {
        cache.invalidate(feed, id, "a command rewrote its rows");
      }
    }
    cache.describe(feed, Stream.concat(dropped.stream(), descriptions.stream()).toList());
    rewritten.clear();
    formerStorage.clear();
    lost.clear();
    dropped.clear();
  }

  /** One finished command. */
  private final class Command {
    private final DdlEvent event;
    private final Feed feed;
    private final XidSnapshot snapshot;
    private final Map<String, ObjectFacts> facts = new HashMap<>();

    /** The objects that the event itself describes. The other facts are from earlier events. */
    private final Set<String> told = new HashSet<>();

    private final boolean doubtful;

    /** Objects whose facts must not reach the target. */
    private final Set<String> withheld = new HashSet<>();

    private final List<Table> created = new ArrayList<>();

    Command(DdlEvent event, Feed feed) {
      this.event = event;
      this.feed = feed;
      this.snapshot = XidSnapshot.parse(event.snapshot());
      Optional<List<ObjectFacts>> whole = edits.complete(event);
      whole.orElse(List.of()).forEach(one -> facts.put(one.id(), one));
      event.facts().forEach(one -> told.add(one.id()));
      this.doubtful = event.doubt() != null || whole.isEmpty();
    }

    void apply() {
      List<String> roots = event.changed().stream().filter(this::isRoot).toList();
      DescriptionSet descriptions = reader.describe(roots, List.copyOf(facts.values()));
      for (String id : event.changed()) {
        TableOutline outline = descriptions.outlines().get(id);
        if (outline != null) {
          table(outline, descriptions.strayBytes().lacksValues(id));
        } else if (SchemaCache.has(feed, id)) {
          undescribed(id);
        }
      }
      types(descriptions.strayBytes().removed());
      detachedBranch();
      Predicate<String> passes = id -> told.contains(id) && isCurrent(descriptions.subject(id));
      Map<String, ObjectNameGuard.Name> names = new HashMap<>(descriptions.names());
      names.keySet().removeIf(passes.negate());
      boolean unknown =
          opened.sees(event.xid()) && (!dropped.isEmpty() || event.command().startsWith("ALTER"));
      namings.follow(names, dropped.stream().map(Description::id).toList(), unknown, feed);
      finish(feed, descriptions.all().stream().filter(it -> passes.test(it.id())).toList());
      created.forEach(feed::created);
    }

    private boolean isRoot(String id) {
      ObjectFacts object = facts.get(id);
      if (object == null || object.schema() == null || object.schema().equals("tailrace")) {
        return false;
      }
      if (object.isTable() || cache.wasSent(id)) {
        return true;
      }
      if (object.isPartitioned()) {
        return object.status().isChosen(reader.settings().selection()) || isAboveFeed(id);
      }
      if (object.owner().isPresent()) {
        return SchemaCache.has(feed, object.owner().get()) || sequencesAtOpening.contains(id);
      }
      // A table that has gone since may have used it.
      boolean mayBeUsed = opened.sees(event.xid()) && !event.command().startsWith("CREATE");
      return mayBeUsed
          || reader.settings().selection().hasTable(id, object.schema(), object.name());
    }

    /** Whether the event tells of a table of the feed's that lies below this one. */
    private boolean isAboveFeed(String id) {
      return facts.values().stream()
          .filter(table -> table.isTable() && SchemaCache.has(feed, table.id()))
          .flatMap(table -> table.status().lineage().stream())
          .anyMatch(member -> member.id().equals(id));
    }

    /** Its transaction did not see a change that has committed before it. */
    private boolean isStale(String id) {
      return cache.isNewerThan(snapshot, event.xid(), id);
    }

    private boolean isCurrent(String id) {
      return !withheld.contains(id) && !(isStale(id) && cache.wasSent(id));
    }

    private void table(TableOutline outline, boolean lacksValues) {
      Table table = outline.table();
      String id = table.id();
      TableFingerprint now = outline.fingerprint();
      TableFingerprint before = cache.fingerprint(feed, id).orElse(now);
      if (isStale(id) || (event.canWait() && !before.hasColumnsOf(now))) {
        withheld.add(id);
        if (!event.canWait() && !feed.brokenTables().contains(id)) {
          cache.invalidate(feed, table, "a command that changed it did not see an earlier one");
        }
        return;
      }
      boolean renumbered =
          cache.table(id).filter(was -> ObjectNameGuard.reinterprets(was, outline)).isPresent();
      int depth = outline.status().lineage().size();
      if (cache.table(id).filter(was -> was.status().lineage().size() > depth).isPresent()) {
        // A constraint that it has only inherited for a while comes back unchanged, under its old
        // id.
        Objects.requireNonNull(facts.get(id))
            .details()
            .path("parts")
            .forEach(part -> cache.resend(part.asText()));
      }
      cache.table(id).ifPresent(former -> formerTypes.note(former, feed));
      cache.remember(outline);
      if (feed.brokenTables().contains(id)) {
        // Whether the command has mended it is for the next look to say.
        return;
      }
      if (!SchemaCache.has(feed, id)) {
        if (event.created().contains(id)) {
          created.add(table);
        } else {
          cache.invalidate(feed, table, "it came into the selection with rows");
        }
      } else if (!before.hasScopeOf(now)) {
        cache.invalidate(feed, table, "the publication, or the choice of its columns, has changed");
      } else if (hidesAnother(id, before, now)) {
        cache.invalidate(feed, table, "a command that fired no event trigger may have changed it");
      } else if (renumbered) {
        cache.invalidate(feed, table, "a column has changed between oids and names");
      } else if (lacksValues && !before.hasColumnsOf(now)) {
        cache.invalidate(feed, table, "its rows have a new value that could not be described");
      } else if (feed.streamingTables().contains(id) && before.families().equals(now.families())) {
        // The target's own cast gives the same rows.
        rewritten.remove(id, true);
      }
    }

    /** Whether the table has changed in ways that this command does not account for. */
    private boolean hidesAnother(String id, TableFingerprint before, TableFingerprint now) {
      TableFingerprint.Storage former = formerStorage.get(id);
      TableFingerprint found = former == null ? now : now.storedIn(former);
      return event.lost() != null
          && (before.mayBeRewritten(found)
              || before.hasLostColumns(now, Collections.frequency(lost, id))
              || (!before.file().equals(found.file()) && hasUntoldColumns(id, before)));
    }

    /**
     * Whether a table has columns that are not in a shape, and not this transaction's. After a
     * VACUUM FULL, the catalog no longer says what value such a column gave the older rows.
     */
    private boolean hasUntoldColumns(String id, TableFingerprint before) {
      ObjectFacts table = Objects.requireNonNull(facts.get(id));
      String[] writers = table.details().path("stamp").asText().split(" ", -1);
      List<JsonNode> columns = new ArrayList<>(table.columns());
      while (!columns.isEmpty() && !TableFingerprint.families(columns).equals(before.families())) {
        int last = columns.remove(columns.size() - 1).get("number").asInt();
        if ((int) (Long.parseLong(writers[last - 1]) - event.xid()) < 0) {
          return true;
        }
      }
      return false;
    }

    /** A table of the feed's that the command changed, and that has no description here. */
    private void undescribed(String id) {
      ObjectFacts table = facts.get(id);
      if (table == null || isStale(id) || table.status().isCarried(reader.settings())) {
        if (!event.canWait()) {
          cache.invalidate(feed, id, "a command changed it, and could not be described");
        }
      } else if (feed.streamingTables().contains(id) || !opened.sees(event.xid())) {
        cache.forget(feed, id);
      }
    }

    /**
     * When a partitioned table is detached, the event has it and its former parent, but not its own
     * partitions, whose rows leave a routed family with it.
     */
    private void detachedBranch() {
      List<PublicationStatus> changed =
          event.changed().stream()
              .map(facts::get)
              .filter(table -> table != null && table.isPartitioned())
              .map(ObjectFacts::status)
              .toList();
      if (changed.stream().map(PublicationStatus::root).distinct().count() < 2) {
        return;
      }
      Set<String> roots = new HashSet<>();
      changed.forEach(table -> new RoutingRootFinder(facts).root(table).ifPresent(roots::add));
      Set<String> members = new TreeSet<>(feed.pendingTables());
      members.addAll(feed.streamingTables());
      members.removeIf(
          id ->
              cache
                  .fingerprint(feed, id)
                  .map(TableFingerprint::routingRoot)
                  .filter(roots::contains)
                  .isEmpty());
      members.forEach(id -> cache.invalidate(feed, id, "a partition of its family was detached"));
      // The snapshot will describe them, so the last description is news if they are attached
      // again.
      cache.resend(members::contains);
    }

    /** A copy reads values in the text that their types have at that moment. */
    private void types(Set<String> illegible) {
      if (!event.mayReplaceView() && (event.canWait() || event.command().startsWith("CREATE"))) {
        return;
      }
      Set<String> touched = new HashSet<>(event.changed());
      if (event.mayReplaceView() && touched.stream().noneMatch(cache::mayBeUsed)) {
        return;
      }
      dropped.forEach(gone -> touched.add(gone.id()));
      if (!feed.pendingTables().isEmpty()) {
        invalidateUsers(touched, feed.pendingTables()::contains);
      }
      Set<String> undescribed = new HashSet<>(event.changed());
      undescribed.removeIf(id -> !doubtful && !isStale(id) && !illegible.contains(id));
      if (!undescribed.isEmpty()) {
        invalidateUsers(undescribed, table -> SchemaCache.has(feed, table));
      }
    }

    private void invalidateUsers(Set<String> types, Predicate<String> affected) {
      for (String table : cache.tablesWith(used -> used.stream().anyMatch(types::contains))) {
        if (affected.test(table)) {
          cache.invalidate(feed, table, "a type that it uses has changed");
        }
      }
    }
  }
}
