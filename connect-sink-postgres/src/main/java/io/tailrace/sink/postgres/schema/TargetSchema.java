package io.tailrace.sink.postgres.schema;

import io.tailrace.core.model.Description;
import io.tailrace.core.model.Table;
import io.tailrace.core.sink.api.TableException;
import io.tailrace.postgres.description.IndexDetails;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Issues all of the sink's DDL for one log, on the sink's connection and in its transaction. Rows
 * that the caller has buffered must be written before any call but {@link #table} and {@link
 * #copy}, and what it knows of the target's catalog holds only while {@link #version} stays. After
 * an exception the transaction must be rolled back, and the state loaded again.
 */
public final class TargetSchema {
  private final Graph graph = new Graph();
  private final SchemaOptions options;
  private final Store store;
  private final Commands commands;
  private final Intake intake;
  private final Enums enums;
  private final Columns columns;
  private final Tables tables;
  private final Reconciler reconciler;
  private final PartitionRouting routing;
  private final Copies copies;
  private final Ownership ownership;
  private final Extensions extensions;
  private final Privileges privileges;
  private final Restrictions restrictions;
  private final LeftOut leftOut;
  private final ValueNames names;
  private final Violations violations;
  private final Suspects suspects;
  private final Obstacles obstacles;
  private final MissingObjects missing;
  private final Letters letters;
  private final Retries retries;
  private boolean optionsSaved;
  private long changes;

  private TargetSchema(Connection connection, String log, SchemaOptions options)
      throws SQLException {
    this.options = options;
    store = new Store(connection, log);
    commands = new Commands(connection, graph, options);
    intake =
        new Intake(graph, commands, options, connection.getMetaData().getDatabaseMajorVersion());
    ownership = new Ownership(graph, commands, log, options.replacesExisting());
    UserObjects objects = new UserObjects(graph, commands, options.replacesExisting());
    SpareNames spares = new SpareNames(graph, commands, ownership);
    Teardown teardown =
        new Teardown(graph, commands, store, ownership, objects, options.softDeletes());
    Claims claims =
        new Claims(
            graph, commands, store, new EventClaims(commands, log, options.replacesExisting()));
    enums = new Enums(graph, commands, teardown, objects);
    leftOut = new LeftOut(graph, store, options.mode());
    names = new ValueNames(connection, log, graph, commands, options, leftOut);
    graph.watch(names::changed);
    letters = new Letters(connection, log, graph);
    columns = new Columns(graph, commands, teardown, ownership, objects, names, letters);
    RowTypes rowTypes = new RowTypes(graph, commands, intake, teardown, columns, objects);
    tables = new Tables(graph, commands, claims, columns, ownership, objects);
    extensions = new Extensions(graph, commands, store, options);
    privileges = new Privileges(graph, commands, options.naming());
    restrictions = new Restrictions(graph, commands, store, teardown);

    Readiness readiness = new Readiness(graph, enums.uncommitted());
    obstacles = new Obstacles(graph, readiness, claims);
    missing = new MissingObjects(connection, log, graph, columns);
    Shortages shortages = new Shortages(graph, commands);
    violations = new Violations(graph, commands, shortages);
    suspects = new Suspects(graph, commands, teardown, readiness, shortages, objects);
    reconciler =
        new Reconciler(
            graph,
            teardown,
            new Renamer(
                graph,
                commands,
                store,
                claims,
                ownership,
                objects,
                spares,
                extensions,
                options.naming()),
            columns,
            new ColumnRenames(graph, commands, columns),
            readiness,
            new Builder(
                graph,
                commands,
                teardown,
                columns,
                enums,
                tables,
                claims,
                objects,
                spares,
                extensions,
                privileges,
                rowTypes,
                new Links(graph, commands, teardown, names, shortages, suspects),
                shortages,
                violations,
                suspects),
            ownership,
            extensions,
            rowTypes);
    routing = new PartitionRouting(graph, commands, options.naming());
    copies =
        new Copies(
            graph,
            commands,
            store,
            teardown,
            columns,
            tables,
            reconciler,
            suspects,
            routing,
            options);
    retries =
        new Retries(
            graph,
            commands,
            letters,
            intake,
            reconciler,
            new LateDrops(graph, commands, letters, teardown, columns, ownership));
  }

  /** Creates this class's tables in the schema {@code tailrace}, which must exist. */
  public static void install(Connection connection) throws SQLException {
    Store.install(connection);
  }

  /** Reads the log's state as last committed, and writes nothing. */
  public static TargetSchema load(Connection connection, String log, SchemaOptions options)
      throws SQLException {
    TargetSchema schema = new TargetSchema(connection, log, options);
    Optional<Store.Options> stored = schema.store.load(schema.graph);
    schema.extensions.locate();
    schema.optionsSaved = stored.equals(Optional.of(Store.Options.of(options)));
    if (stored.isPresent() && !schema.optionsSaved) {
      if (stored.get().softDeletes() && !options.softDeletes()) {
        throw new SchemaException(
            "log " + log,
            "its tables hold tombstones, which delete.mode=hard would show as rows. Set"
                + " delete.mode=soft again, or mirror into another database.");
      }
      schema.intake.retake();
    }
    return schema;
  }

  /** Whether the log's tables were made for soft deletes. */
  public static boolean keepsTombstones(Connection connection, String log) throws SQLException {
    return new Store(connection, log).options().filter(Store.Options::softDeletes).isPresent();
  }

  /** Whether the log's committed state has tables that {@link #forgetMissing} would forget. */
  public static boolean lacksTables(Connection connection, String log) throws SQLException {
    return !MissingObjects.tables(connection, log).isEmpty();
  }

  /**
   * Between transactions: forgets the tables that somebody has dropped on the target. Returns the
   * ids of those that were live, with why they are broken.
   */
  public Map<String, String> forgetMissing() throws SQLException {
    Map<String, String> lost = options.mode() == DdlMode.NONE ? Map.of() : missing.forgetTables();
    changes += lost.size();
    return lost;
  }

  /**
   * Forgets whatever else somebody has dropped on the target.
   *
   * @param awaitsCopy whether nothing but a copy revives a table
   */
  public void forgetOthers(Predicate<String> awaitsCopy) throws SQLException {
    if (options.mode() != DdlMode.NONE) {
      missing.forgetOthers(awaitsCopy);
    }
  }

  /** Why a described table cannot be mirrored, once what it lacked has been tried again. */
  public Optional<String> obstacle(String id) throws SQLException {
    Node table = graph.find(id);
    if (table == null) {
      return Optional.empty();
    }
    reconciler.run(Kind.COPY, Set.of());
    if (obstacles.retry(table)) {
      reconciler.run(Kind.COPY, Set.of());
    }
    Optional<String> obstacle = obstacles.of(table);
    if (obstacle.isPresent()) {
      tables.reclaim(table);
    }
    return obstacle;
  }

  /** Writes what has changed in the state; to be called before each commit. */
  public void save() throws SQLException {
    if (!optionsSaved) {
      store.save(Store.Options.of(options));
      optionsSaved = true;
    }
    obstacles.requireNone(graph.unsaved());
    // No commit may show an object that is more open than on the source.
    for (Node node : graph.unsaved()) {
      privileges.follow(node);
      restrictions.follow(node);
    }
    List<String> changed = graph.takeUnsaved();
    if (!changed.isEmpty()) {
      store.save(graph, changed);
      leftOut.save(changed);
    }
    names.follow();
  }

  /** Does what waited for a commit or a restart. If it returns true, save and commit once more. */
  public boolean committed() throws SQLException {
    enums.committed();
    tables.committed();
    graph.wake(Readiness.COMMIT);
    if (!graph.hasDirty() && graph.unsaved().isEmpty()) {
      return false;
    }
    reconciler.run();
    return true;
  }

  /**
   * Between units: tries the commands in quarantine again. Those that fail again stay there, under
   * any options.
   *
   * @param live whether a table takes the source's changes
   */
  public void retry(SchemaOptions.Quarantine quarantine, Predicate<String> live)
      throws SQLException {
    retries.run(quarantine, live, this::create);
  }

  /** Takes the commands out of quarantine that have succeeded since, or are no longer wanted. */
  public void reviewQuarantine() throws SQLException {
    retries.review(Set.of());
  }

  /** Changes whenever a table or a copy may have changed its name, columns, key or indexes. */
  public long version() {
    return changes + commands.count();
  }

  /** False for a table that is described, but whose creation was set aside. */
  public boolean has(String id) throws SQLException {
    return described(id).applied != null;
  }

  /** Where a live table's rows go. */
  public TargetTable table(String id) throws SQLException {
    if (graph.hasDirty()) {
      reconciler.run();
    }
    Node table = described(id);
    obstacles.requireNone(List.of(table));
    if (table.applied == null) {
      throw new SchemaException(
          NodeNames.label(graph, table), "it was never copied. Have it copied again.");
    }
    if (!table.settled() && options.quarantine() == null) {
      reconciler.provideFor(table, NodeNames.label(graph, table));
    }
    letters.beforeWriting(table);
    return routing.target(table);
  }

  /** The failure that breaks a table, if a row was refused for being in another partition here. */
  public Optional<TableException> misplacement(String id, TargetTable written, SQLException cause)
      throws SQLException {
    Node table = graph.find(id);
    return table == null
        ? Optional.empty()
        : new Misplacements(graph, commands).ofRow(table, written, cause);
  }

  /** Precedes emptying these tables: a family whose rows are routed can only be emptied whole. */
  public void requireWholeFamilies(List<String> ids) throws SQLException {
    routing.requireWholeFamilies(ids.stream().map(graph::node).toList());
  }

  /** What rows must pass through on their way to the writer. */
  public ValueNames names() {
    return names;
  }

  /** Where the rows of a table's copy go. */
  public TargetTable copy(String id) throws SQLException {
    return commands.calls().target(copies.of(id));
  }

  /** For the writer, which may call it in the midst of its rows. */
  public Rules rules() {
    return suspects;
  }

  /** Forgets every id. The target's objects stay, and are found again by their names. */
  public void startOver() throws SQLException {
    reviewQuarantine();
    Leftovers.replaceAll(graph, commands);
    reconciler.forgetAll();
    names.startOver();
    changes++;
  }

  /** Follows the descriptions as far as stale rows allow, and returns whether any was news. */
  public boolean describe(List<Description> descriptions) throws SQLException {
    new Handover(graph, commands, ownership).spareUnselected(descriptions);
    violations.noteAdded(descriptions);
    boolean news = intake.take(descriptions, true);
    if (news) {
      changes++;
    }
    reconciler.run();
    violations.forgetAdded();
    return news;
  }

  /** Makes a described table exist, empty and live, unless that fails and is set aside. */
  public void create(String id) throws SQLException {
    Node table = described(id);
    try {
      establish(table);
    } catch (SchemaException e) {
      // A command that failed outside a guard has ended the transaction.
      if (e.statement() != null || table.applied != null) {
        throw TableFailures.of(graph, table, e);
      }
      commands.refuse(e);
    }
    if (table.applied == null) {
      table.place = null;
    }
    reconciler.run();
  }

  private void establish(Node table) throws SQLException {
    reconciler.provideFor(table, NodeNames.label(graph, table));
    if (tables.takeOver(table)) {
      new Swap(commands, columns, options, table, "").empty();
      goLive(table);
      reconciler.run(Kind.COPY, Set.of(table));
    } else if (commands.guard(() -> tables.create(table))) {
      tables.setNotNull(table);
      goLive(table);
    }
  }

  /** Makes a table live with the rows it has; if it is missing, creates it or fails. */
  public void keep(Table description, boolean create) throws SQLException {
    intake.take(List.of(description), false);
    Node table = described(description.id());
    ownership.keeping(
        () -> {
          reconciler.provideFor(table, NodeNames.label(graph, table));
          if (table.applied == null) {
            tables.establish(table, create);
          }
          ownership.take(table);
          goLive(table);
          reconciler.run();
        });
  }

  /** Makes sure that a live table's name still stands for the log's table, before it is emptied. */
  public void takeOver(String id) throws SQLException {
    ownership.take(graph.node(id));
  }

  /** Whether a table's rows follow the source. What stale rows might refuse waits until they do. */
  public void setLive(String id, boolean live) throws SQLException {
    Node table = graph.find(id);
    if (table == null || table.applied == null || table.live == live) {
      return;
    }
    if (live) {
      goLive(table);
      reconciler.run();
    } else {
      table.live = false;
      graph.touch(table);
    }
  }

  public void beginSnapshot(Table table) throws SQLException {
    copies.begin(table, intake.copyOf(table));
    tables.foresee(graph.node(table.id()));
    reconciler.run();
  }

  /** Builds the index on a copy's key, unless it is there; for changes that follow the rows. */
  public void indexCopy(String table) throws SQLException {
    boolean deferrable =
        graph.wanters(graph.node(table)).stream()
            .anyMatch(
                part ->
                    part.is(Kind.KEY)
                        && part.details() instanceof IndexDetails key
                        && key.definition().sql().contains(" DEFERRABLE"));
    copies.index(table, !deferrable);
  }

  public void reshapeSnapshot(Table table) throws SQLException {
    copies.reshape(table, intake.copyOf(table));
    changes++;
    reconciler.run();
  }

  /**
   * Gives the tables these descriptions and the rows of their copies, and makes them live.
   *
   * @param position with soft deletes, what the rows that the copies lack are marked with
   * @param fallback takes the rows of a copy that its table refuses as a whole
   */
  public void endCopy(List<Table> descriptions, String position, RowTransfer fallback)
      throws SQLException {
    intake.take(descriptions, false);
    List<Node> ending = new ArrayList<>();
    for (Table table : descriptions) {
      copies.reshape(table, intake.copyOf(table));
      ending.add(described(table.id()));
    }
    if (options.mode() != DdlMode.NONE) {
      missing.forgetAround(ending);
    }
    copies.end(ending, position, fallback);
    reconciler.run();
    obstacles.requireNone(ending);
    for (Node table : ending) {
      letters.beforeWriting(table);
    }
    retries.review(Set.copyOf(ending));
  }

  public void discardSnapshot(String table) throws SQLException {
    copies.discard(table);
    reconciler.run();
  }

  private void goLive(Node table) {
    table.live = true;
    changes++;
    graph.touch(table);
    graph.wake(table.id);
    graph.ancestry(table).forEach(graph::revisit);
  }

  private Node described(String id) throws SchemaException {
    Node table = graph.node(id);
    if (table.wanted == null) {
      throw new SchemaException(
          NodeNames.label(graph, table),
          "the log holds no description of it. Have it copied again.");
    }
    return table;
  }
}
