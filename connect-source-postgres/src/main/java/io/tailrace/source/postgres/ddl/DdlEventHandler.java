package io.tailrace.source.postgres.ddl;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.Description;
import io.tailrace.core.model.Description.Dropped.Keep;
import io.tailrace.core.model.Table;
import io.tailrace.core.selection.Selection;
import io.tailrace.core.source.api.Feed;
import io.tailrace.source.postgres.catalog.ObjectFacts;
import io.tailrace.source.postgres.catalog.TableFingerprint;
import io.tailrace.source.postgres.catalog.XidSnapshot;
import io.tailrace.source.postgres.config.CatalogSettings;
import io.tailrace.source.postgres.ddl.event.DdlEvent;
import io.tailrace.source.postgres.ddl.event.FactsPatcher;
import io.tailrace.source.postgres.ddl.watch.CatalogSnapshot;
import io.tailrace.source.postgres.describe.DescriptionReader;
import io.tailrace.source.postgres.describe.DescriptionSet;
import io.tailrace.source.postgres.describe.ObjectName;
import io.tailrace.source.postgres.describe.TableOutline;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies the commands that the event triggers report, in their place in the stream: it describes
 * what they changed, and asks for a re-snapshot where the target could not replay them. Whatever it
 * passes over, the next catalog snapshot finds.
 */
final class DdlEventHandler {
  private static final Logger LOG = LoggerFactory.getLogger(DdlEventHandler.class);

  private final DescriptionReader reader;
  private final SchemaCache cache;
  private final ObjectNameGuard names;
  private final FactsPatcher patcher = new FactsPatcher();

  private final FormerTypes formerTypes;

  /** The commands that this sees ran before the connector first read the catalog. */
  private final XidSnapshot opened;

  /** The feed has no partitioned tables, so only this tells that their sequences are carried. */
  private final Set<String> sequencesAtOpening;

  private DdlCommand command = new DdlCommand();

  DdlEventHandler(
      DescriptionReader reader,
      SchemaCache cache,
      ObjectNameGuard names,
      CatalogSnapshot first,
      Map<String, String> notes) {
    this.formerTypes = new FormerTypes(notes);
    this.reader = reader;
    this.cache = cache;
    this.names = names;
    this.opened = first.xids();
    this.sequencesAtOpening = Set.copyOf(first.descriptions().index().increments().keySet());
  }

  void follow(DdlEvent event, Feed feed) {
    command.add(event);
    event.dropped().forEach(id -> command.dropped.add(new Description.Dropped(id, keep(id, feed))));
    reader.settings().selection().matches().observeDrops(event.dropped());
    if (event.doubt() != null) {
      LOG.warn("The event trigger could not describe a {}: {}", event.command(), event.doubt());
    }
    if (!event.more()) {
      apply(event, feed);
    }
    event.changed().forEach(id -> cache.changed(id, event.xid()));
    event.dropped().forEach(id -> cache.changed(id, event.xid()));
  }

  /**
   * How long the target keeps a dropped table that was outside the selection; null if it was not.
   * One that the feed lacks may have been selected all the same, and waiting to be found. Under a
   * narrow selection that is in doubt, so it stays.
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

  /** Between transactions: ends a command whose last event never came. */
  void settle(Feed feed) {
    if (!command.isEmpty()) {
      finish(feed, List.of());
    }
  }

  private void apply(DdlEvent event, Feed feed) {
    Optional<List<ObjectFacts>> complete = patcher.complete(event);
    complete.orElse(List.of()).forEach(facts -> command.facts.put(facts.id(), facts));
    List<String> roots = event.changed().stream().filter(id -> isRoot(id, event, feed)).toList();
    DescriptionSet descriptions = reader.describe(roots, List.copyOf(command.facts.values()));
    Set<String> withheld = new HashSet<>();
    List<Table> created = new ArrayList<>();
    for (String id : event.changed()) {
      TableOutline outline = descriptions.outlines().get(id);
      if (outline == null) {
        applyUndescribed(id, event, feed);
      } else if (withholds(outline, event, feed)) {
        withheld.add(id);
      } else if (applyTable(outline, descriptions.strayBytes().lacksValues(id), event, feed)) {
        created.add(outline.table());
      }
    }
    boolean doubtful = event.doubt() != null || complete.isEmpty();
    Set<String> leftOut = descriptions.strayBytes().removed();
    invalidateTypeUsers(event, id -> doubtful || isStale(id, event) || leftOut.contains(id), feed);
    invalidateRoutedPartitions(command.splitRoutingRoots(event), feed);

    // Facts from earlier events only complete this one's, and may be out of date.
    Set<String> reported = event.facts().stream().map(ObjectFacts::id).collect(Collectors.toSet());
    Predicate<String> outdated =
        id -> withheld.contains(id) || (isStale(id, event) && cache.wasSent(id));
    Predicate<String> passes =
        id -> reported.contains(id) && !outdated.test(descriptions.index().subject(id));
    Map<String, ObjectName> newNames = new HashMap<>(descriptions.index().names());
    newNames.keySet().removeIf(passes.negate());
    boolean unknownNames =
        opened.sees(event.xid())
            && (!command.dropped.isEmpty() || event.command().startsWith("ALTER"));
    names.follow(newNames, command.droppedIds(), unknownNames, feed);
    finish(feed, descriptions.all().stream().filter(it -> passes.test(it.id())).toList());
    created.forEach(feed::created);
  }

  private void finish(Feed feed, List<Description> descriptions) {
    for (String id : formerTypes.tablesThatHad(command.droppedIds(), feed)) {
      cache.invalidate(feed, id, "a type that it had has been dropped");
    }
    for (String id : command.rewritten.keySet()) {
      if (SchemaCache.has(feed, id)) {
        cache.invalidate(feed, id, "a command rewrote its rows");
      }
    }
    cache.describe(feed, Stream.concat(command.dropped.stream(), descriptions.stream()).toList());
    command = new DdlCommand();
  }

  /** Whether a changed object is described for its own sake. */
  private boolean isRoot(String id, DdlEvent event, Feed feed) {
    ObjectFacts object = command.facts.get(id);
    Selection selection = reader.settings().selection();
    if (object == null || object.schema() == null || object.schema().equals("tailrace")) {
      return false;
    }
    if (object.isTable() || cache.wasSent(id)) {
      return true;
    }
    if (object.isPartitioned()) {
      return object.status().isChosen(selection)
          || command.facts.values().stream()
              .filter(table -> table.isTable() && SchemaCache.has(feed, table.id()))
              .flatMap(table -> table.status().lineage().stream())
              .anyMatch(ancestor -> ancestor.id().equals(id));
    }
    if (object.owner().isPresent()) {
      return SchemaCache.has(feed, object.owner().get()) || sequencesAtOpening.contains(id);
    }
    // A table that has gone since may have used it.
    boolean mayBeUsed = opened.sees(event.xid()) && !event.command().startsWith("CREATE");
    return mayBeUsed || selection.hasTable(id, object.schema(), object.name());
  }

  /**
   * Whether the command's transaction did not see a change to the object that committed earlier.
   */
  private boolean isStale(String id, DdlEvent event) {
    return cache.isNewerThan(event.snapshot(), event.xid(), id);
  }

  /**
   * Whether a table's description must not reach the target. It is invalidated if it cannot wait.
   */
  private boolean withholds(TableOutline outline, DdlEvent event, Feed feed) {
    String id = outline.table().id();
    TableFingerprint now = outline.fingerprint();
    if (event.canWait()) {
      return isStale(id, event) || !cache.fingerprint(feed, id).orElse(now).hasColumnsOf(now);
    }
    if (isStale(id, event) && !feed.brokenTables().contains(id)) {
      cache.invalidate(
          feed, outline.table(), "a command that changed it did not see an earlier one");
    }
    return isStale(id, event);
  }

  /** Returns whether the table is new and empty. */
  private boolean applyTable(TableOutline outline, boolean lacksValues, DdlEvent event, Feed feed) {
    Table table = outline.table();
    String id = table.id();
    TableFingerprint now = outline.fingerprint();
    TableFingerprint before = cache.fingerprint(feed, id).orElse(now);
    TableOutline former = cache.table(id).orElse(null);
    if (former != null) {
      if (feed.pendingTables().contains(id)) {
        formerTypes.add(former, outline, feed);
      }
      if (former.status().lineage().size() > outline.status().lineage().size()) {
        // A constraint that it has only inherited for a while comes back unchanged, under its old
        // id.
        requireNonNull(command.facts.get(id))
            .details()
            .path("parts")
            .forEach(part -> cache.resend(part.asText()));
      }
    }
    cache.remember(outline);
    if (feed.brokenTables().contains(id)) {
      // The next catalog snapshot says whether the command has mended it.
      return false;
    }
    if (!SchemaCache.has(feed, id)) {
      if (event.created().contains(id)) {
        return true;
      }
      cache.invalidate(feed, table, "it came into the selection with rows");
    } else if (!before.hasScopeOf(now)) {
      cache.invalidate(feed, table, "the publication, or the choice of its columns, has changed");
    } else if (command.hidesAnother(event, id, before, now)) {
      cache.invalidate(feed, table, "a command that fired no event trigger may have changed it");
    } else if (former != null && former.hasOidsReinterpretedIn(outline)) {
      cache.invalidate(feed, table, "a column has changed between oids and names");
    } else if (lacksValues && !before.hasColumnsOf(now)) {
      cache.invalidate(feed, table, "its rows have a new value that could not be described");
    } else if (!feed.pendingTables().contains(id) && before.families().equals(now.families())) {
      // The target's own cast gives the same rows.
      command.rewritten.remove(id, true);
    }
    return false;
  }

  /**
   * For a changed object that has no description as a table. Only a table of the feed's matters.
   */
  private void applyUndescribed(String id, DdlEvent event, Feed feed) {
    if (!SchemaCache.has(feed, id)) {
      return;
    }
    ObjectFacts table = command.facts.get(id);
    if (table == null || isStale(id, event) || table.status().isCarried(reader.settings())) {
      if (!event.canWait()) {
        cache.invalidate(feed, id, "a command changed it, and could not be described");
      }
    } else if (feed.streamingTables().contains(id)
        || !opened.sees(event.xid())
        // No later command can have selected it, and a pending table's changes may go to the log.
        || reader.settings().selection().excludesId(id)) {
      feed.forget(id);
      cache.depart(id);
    }
  }

  private void invalidateRoutedPartitions(Set<String> roots, Feed feed) {
    if (roots.isEmpty()) {
      return;
    }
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
    // The snapshot will describe them, so their last descriptions are news if they are attached
    // again.
    members.forEach(cache::resend);
  }

  /**
   * A table snapshot reads values in the text that their types have at that moment, so a change to
   * a type aborts those of its users. One that could not be described invalidates all its users.
   */
  private void invalidateTypeUsers(DdlEvent event, Predicate<String> undescribed, Feed feed) {
    boolean changesTypes =
        event.mayReplaceView()
            ? event.changed().stream().anyMatch(cache::mayBeUsed)
            : !event.canWait() && !event.command().startsWith("CREATE");
    if (!changesTypes) {
      return;
    }
    Set<String> touched = new HashSet<>(event.changed());
    touched.addAll(command.droppedIds());
    cache.invalidateUsers(feed, touched, feed.pendingTables()::contains);
    cache.invalidateUsers(
        feed,
        event.changed().stream().filter(undescribed).collect(Collectors.toSet()),
        table -> SchemaCache.has(feed, table));
  }
}
