package io.tailrace.source.postgres.ddl;

import io.tailrace.core.config.Findings;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import io.tailrace.core.runtime.DaemonThreads;
import io.tailrace.core.selection.NamePattern;
import io.tailrace.core.selection.RuleMatches;
import io.tailrace.core.source.api.Feed;
import io.tailrace.source.postgres.catalog.CatalogObject;
import io.tailrace.source.postgres.catalog.StreamRelation;
import io.tailrace.source.postgres.catalog.TableFingerprint;
import io.tailrace.source.postgres.config.CatalogSettings;
import io.tailrace.source.postgres.ddl.cache.ObjectNameGuard;
import io.tailrace.source.postgres.ddl.cache.SchemaCache;
import io.tailrace.source.postgres.ddl.cache.TypeTextGuard;
import io.tailrace.source.postgres.ddl.event.DdlEvent;
import io.tailrace.source.postgres.ddl.event.SignedMessageReader;
import io.tailrace.source.postgres.ddl.watch.CatalogSnapshot;
import io.tailrace.source.postgres.ddl.watch.CatalogSnapshotQueue;
import io.tailrace.source.postgres.ddl.watch.CatalogWatcher;
import io.tailrace.source.postgres.ddl.watch.CrashGuard;
import io.tailrace.source.postgres.ddl.watch.RetakeLimit;
import io.tailrace.source.postgres.ddl.watch.SequencePoller;
import io.tailrace.source.postgres.ddl.watch.WarningLog;
import io.tailrace.source.postgres.describe.DescriptionReader;
import io.tailrace.source.postgres.describe.ExpressionAllowlist;
import io.tailrace.source.postgres.encoding.ServerEncoding;
import io.tailrace.source.postgres.jdbc.Connections;
import io.tailrace.source.postgres.jdbc.Line;
import io.tailrace.source.postgres.jdbc.Sql;
import io.tailrace.source.postgres.setup.ConnectorRegistry;
import io.tailrace.source.postgres.setup.PublicationKeeper;
import io.tailrace.source.postgres.setup.SelectionChecks;
import io.tailrace.source.postgres.setup.SelectionMatchStore;
import io.tailrace.source.postgres.setup.TriggerInstaller;
import io.tailrace.source.postgres.slot.SlotCheckpoint;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Everything that one connection of the stream needs to know about the source's catalog. Methods
 * that take a feed belong to the stream's thread. Those that take a connection work on any thread,
 * also after {@link #close}.
 */
public final class SchemaTracker implements AutoCloseable {
  /** The SQLSTATE, a transient one, that asks for a new catalog to be opened. */
  public static final String REOPEN = "55006";

  /** A publication of the table's schema overrides the filter on the table. */
  private static final String ROW_FILTER =
      """
      SELECT pg_get_expr(r.prqual, r.prrelid)
      FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid JOIN pg_class c ON c.oid = r.prrelid
      WHERE p.pubname = ? AND c.oid = ?::oid AND r.prqual IS NOT NULL
        AND NOT EXISTS (SELECT FROM pg_publication_namespace WHERE pnpubid = p.oid AND pnnspid = c.relnamespace)
      """;

  private final CatalogSettings settings;
  private final Line watcherLine;
  private final Line streamLine;
  private final SchemaCache cache = new SchemaCache();
  private final TypeTextGuard typeTexts = new TypeTextGuard(cache);
  private final ObjectNameGuard namings = new ObjectNameGuard(cache);
  private final CatalogSnapshotQueue snapshots = new CatalogSnapshotQueue();
  private final RetakeLimit retakes = new RetakeLimit();
  private final WarningLog warnings;
  private final CrashGuard crashes;
  private final SequencePoller sequences;
  private final RelationResolver routes;
  private final UnreportedChangeCheck rechecks;
  private final Set<String> inherited = new HashSet<>();
  private volatile @Nullable Opened opened;
  private volatile @Nullable Thread thread;
  private boolean wasAway;
  private boolean wasPartial;
  private boolean copying;
  private long matchesVersion;

  /**
   * @param unbroken the triggers were already reporting before the catalog was opened
   * @param sentry stands in for triggers
   */
  private record Opened(
      DescriptionReader reader,
      TriggerInstaller.Status installation,
      boolean unbroken,
      boolean registered,
      CatalogWatcher watcher,
      DdlEventHandler commands,
      SignedMessageReader messages,
      @Nullable SchemaDriftCheck sentry) {}

  public SchemaTracker(
      CatalogSettings settings, Connections connections, WarningLog warnings, CrashGuard crashes) {
    this.crashes = crashes;
    this.warnings = warnings;
    this.sequences = new SequencePoller(warnings);
    this.settings = settings;
    this.watcherLine = new Line(connections);
    this.streamLine = new Line(connections);
    this.routes = new RelationResolver(settings.selection(), streamLine, cache);
    this.rechecks = new UnreportedChangeCheck(streamLine, cache, settings.publication());
  }

  /** Finds what would keep the settings from working, or is worth knowing. Changes nothing. */
  public static void check(CatalogSettings settings, Connection connection, Findings findings)
      throws SQLException {
    new SelectionMatchStore(settings).start(connection);
    new SelectionChecks(settings, connection, CatalogObject.all(connection), findings)
        .beforeStarting();
  }

  /**
   * Installs the triggers, and creates and fills the publication: call it before the slot is made.
   *
   * @return the carried tables and the other selected objects, with what they use
   */
  public List<Description> open() throws SQLException {
    Connection connection = watcherLine.get();
    new SelectionMatchStore(settings).start(connection);
    Findings findings = new Findings();
    settings.selection().checkExclusions(findings);
    new SelectionChecks(settings, connection, CatalogObject.all(connection), findings)
        .whileRunning();
    report(findings, watcherLine);
    wasPartial =
        PublicationKeeper.options(connection, settings.publication())
            .filter(PublicationKeeper.Options::partial)
            .isPresent();

    TriggerInstaller.Status before = TriggerInstaller.status(connection, settings);
    Optional<String> refusal = TriggerInstaller.ensure(connection, before);
    new PublicationKeeper(settings).create(connection);
    boolean registered = false;
    if (TriggerInstaller.status(connection).installed()) {
      Optional<String> unregistered = ConnectorRegistry.register(connection, settings);
      registered = unregistered.isEmpty();
      refusal = unregistered.isPresent() ? unregistered : refusal;
    }
    TriggerInstaller.Status status = TriggerInstaller.status(connection, settings);
    boolean followed = registered && status.reports();
    TriggerInstaller.warning(
            status, followed, refusal.orElse("a later release has installed its own"))
        .ifPresent(warnings::warn);

    DescriptionReader reader =
        new DescriptionReader(settings, ExpressionAllowlist.read(connection));
    CatalogWatcher watcher =
        new CatalogWatcher(watcherLine, reader, status, registered, sequences, snapshots);
    CatalogSnapshot look = crashes.attempt(watcher::first);
    matchesVersion = matches().version();
    look.descriptions().outlines().values().forEach(cache::remember);
    namings.open(look);
    opened =
        new Opened(
            reader,
            status,
            followed && before.reports(),
            registered,
            watcher,
            new DdlEventHandler(reader, cache, namings, look),
            new SignedMessageReader(
                () -> followed ? TriggerInstaller.key(streamLine.get()) : Optional.empty(),
                look.xids().next(),
                ServerEncoding.of(connection)),
            followed
                ? null
                : new SchemaDriftCheck(streamLine, reader, cache, snapshots, look.xids()));
    thread = DaemonThreads.start("tailrace-catalog-" + settings.slot(), watcher);
    return look.descriptions().all();
  }

  /** The same as {@link #open}, for a stream that goes on. */
  public List<Description> resume(SourceOffset offset) throws SQLException {
    List<Description> descriptions = open();
    inherited.addAll(offset.listed());
    typeTexts.resume(offset);
    namings.resume(offset);
    wasAway = !opened().unbroken();
    return descriptions;
  }

  /** Whether a table's rows need no new copy, given what the stream has yet to tell of it. */
  public boolean canKeepStreaming(String stored, Table now) {
    TableFingerprint was = TableFingerprint.parse(stored);
    if (was.traces() == null && wasPartial) {
      return false;
    }
    return opened().unbroken()
        ? was.hasScopeOf(TableFingerprint.of(now))
        : was.doubt(TableFingerprint.of(now)).isEmpty();
  }

  /**
   * Whether a pattern names a table that {@link #open} returned, or one that it is a partition of.
   */
  public boolean isNamedBy(Table table, NamePattern pattern) {
    return cache
        .table(table.id())
        .filter(outline -> outline.status().isNamedBy(pattern))
        .isPresent();
  }

  /** The id of the table through which the rows of one with this fingerprint must be routed. */
  public static Optional<String> routingRoot(String fingerprint) {
    return Optional.ofNullable(TableFingerprint.parse(fingerprint).routingRoot());
  }

  /** Whether event triggers report schema changes to this connector. */
  public boolean followsTriggers() {
    return opened().sentry() == null;
  }

  /** Right after a unit has begun. */
  public void begin(long xid, Position firstChange, Position end, Feed feed) throws SQLException {
    start(feed);
    typeTexts.begin(firstChange, end);
    namings.begin(firstChange, end);
    rechecks.begin(xid);
    opened().messages().begin(xid);
    SchemaDriftCheck driftCheck = opened().sentry();
    if (driftCheck != null) {
      driftCheck.begin(xid, feed);
    }
  }

  /** In a unit: the stream has sent a table's Relation message. */
  public void announced(StreamRelation relation, Feed feed) throws SQLException {
    if (followsTriggers()) {
      rechecks.announced(Long.toString(relation.oid()), feed);
    }
  }

  /** In a unit: where a table's changes go, until its next message or the next {@link #version}. */
  public Route relation(StreamRelation relation, Feed feed) throws SQLException {
    Opened catalog = opened();
    String id = Long.toString(relation.oid());
    if (catalog.sentry() == null && catalog.installation().isEvents(relation)) {
      return new Route.Events();
    }
    if (!SchemaCache.has(feed, id)) {
      return new Route.Ignored();
    }
    if (catalog.sentry() != null) {
      catalog.sentry().relation(id, feed);
    }
    typeTexts.relation(id, feed);
    return routes.route(relation, feed);
  }

  /** What must see each row of a route before the feed does. */
  public Consumer<Row> watch(Route route, Feed feed) {
    return route instanceof Route.Rows rows ? namings.watch(rows.layout(), feed) : row -> {};
  }

  /** From any thread: takes note of whole lines that a copy has read, before the feed gets them. */
  public void copied(Layout layout, String lines) {
    namings.copied(layout, lines);
  }

  /** Moves whenever routes must be asked for again. */
  public long version() {
    return cache.version() + matches().version();
  }

  /** In a unit: takes the values of a row inserted where {@link Route.Events} says. */
  public void described(List<@Nullable String> values, Feed feed) {
    follow(Objects.requireNonNull(values.get(1)), feed);
  }

  /** In a unit: takes a logical message, whoever wrote it. */
  public void message(String prefix, ByteBuffer content, Feed feed) throws SQLException {
    opened().messages().read(prefix, content).ifPresent(text -> follow(text, feed));
  }

  private void follow(String text, Feed feed) {
    DdlEvent event = DdlEvent.parse(text);
    opened().commands().follow(event, feed);
    typeTexts.follow(event, feed);
    snapshots.want();
  }

  /** Between units, as often as the caller likes: passes on what was found in the background. */
  public void between(Feed feed) throws SQLException {
    Opened catalog = opened();
    start(feed);
    catalog.commands().settle(feed);
    if (copying && feed.pendingTables().isEmpty()) {
      // A copy may have been for a new target, or have brought older descriptions than the last.
      cache.resend(id -> cache.table(id).isEmpty());
      snapshots.want();
    }
    catalog.watcher().check();
    if (matchesVersion != matches().version()) {
      // A look that was taken before may show an excluded object under its new name.
      matchesVersion = matches().version();
      snapshots.outdate();
      snapshots.want();
    }
    CatalogSnapshot look = snapshots.take(feed.position());
    if (look != null) {
      report(look.findings(), streamLine);
      if (followsTriggers()) {
        typeTexts.compare(look, feed);
      }
      namings.compare(look, feed, followsTriggers(), streamLine);
      look.apply(feed, cache, settings, followsTriggers(), inherited);
      inherited.clear();
    }
    namings.settle(feed);
    copying = !feed.pendingTables().isEmpty();
    sequences.passOn(feed, cache);
  }

  /**
   * The tables that are carried among these, with what they use, as a snapshot sees them. One that
   * has changed since may be missing.
   */
  public List<Description> describe(Connection inSnapshot, Position position, Set<String> tables)
      throws SQLException {
    DescriptionReader reader = opened().reader();

    // The target must hear of all objects if these may bear names that it still has for others, or
    // if their rows may name any.
    if (opened().sentry() != null || cache.mayName(tables)) {
      long round = snapshots.outdate();
      CatalogSnapshot look = CatalogSnapshot.take(inSnapshot, reader);
      if (!followsTriggers()) {
        retakes.check(look, inSnapshot);
      }
      snapshots.fromSnapshot(look, position, round);
    }
    return reader.readCoherent(inSnapshot, new TreeSet<>(tables));
  }

  /** Waits until the feed has heard of all that must precede what {@link #describe} returned. */
  public void awaitDescribed() throws SQLException {
    snapshots.awaitSnapshotTaken();
  }

  /** The condition that an administrator's publication sets on a table's rows. */
  public Optional<String> rowFilter(Connection inSnapshot, String table) throws SQLException {
    return Sql.column(inSnapshot, ROW_FILTER, settings.publication(), table).stream().findAny();
  }

  /** Empty before the first {@link #record}, and where the role may keep none. Works unopened. */
  public Optional<SlotCheckpoint> checkpoint(Connection connection) throws SQLException {
    return TriggerInstaller.status(connection).installed()
        ? ConnectorRegistry.checkpoint(connection, settings.slot())
        : Optional.empty();
  }

  /** Returns false, having done nothing, where the role may not keep a ledger. */
  public boolean record(Connection connection, SlotCheckpoint checkpoint) throws SQLException {
    if (opened().registered()) {
      ConnectorRegistry.record(connection, settings.slot(), checkpoint);
    }
    return opened().registered();
  }

  /** From any thread. */
  @Override
  public void close() {
    watcherLine.close();
    streamLine.close();
    snapshots.close();
    Optional.ofNullable(thread).ifPresent(Thread::interrupt);
  }

  /** Without triggers, nobody knows what became of a copy's table while the stream was away. */
  private void start(Feed feed) {
    if (wasAway) {
      for (String table : List.copyOf(feed.pendingTables())) {
        cache.invalidate(feed, table, "it may have changed while the stream was away");
      }
    }
    wasAway = false;
    namings.start(feed);
  }

  private void report(Findings findings, Line line) throws SQLException {
    findings.all().stream().filter(it -> !it.error()).forEach(it -> warnings.warn(it.message()));
    if (findings.all().stream().anyMatch(Findings.Finding::error)) {
      new PublicationKeeper(settings).unblock(line.get());
    }
    findings.throwErrors();
  }

  private RuleMatches matches() {
    return settings.selection().matches();
  }

  private Opened opened() {
    return Objects.requireNonNull(opened, "The catalog is not open");
  }
}
