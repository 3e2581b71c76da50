package io.tailrace.sink.postgres.snapshot;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.Table;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.description.ConstraintDetails;
import io.tailrace.sink.postgres.schema.apply.ColumnApplier;
import io.tailrace.sink.postgres.schema.apply.TableCreator;
import io.tailrace.sink.postgres.schema.apply.Teardown;
import io.tailrace.sink.postgres.schema.catalog.GraphStore;
import io.tailrace.sink.postgres.schema.containment.RuleLifter;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.graph.TableFailures;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.ItemIds;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import io.tailrace.sink.postgres.schema.model.SchemaOptions;
import io.tailrace.sink.postgres.schema.reconcile.Reconciler;
import io.tailrace.sink.postgres.schema.safety.PartitionRouting;
import io.tailrace.sink.postgres.schema.translate.TableItems;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The tables in which copies are loaded, and how they come to replace the rows of the real ones.
 */
public final class StagingTables {

  private final SchemaGraph graph;
  private final DdlExecutor ddl;
  private final GraphStore store;
  private final Teardown teardown;
  private final ColumnApplier columns;
  private final TableCreator tables;
  private final Reconciler reconciler;
  private final RuleLifter lifter;
  private final PartitionRouting routing;
  private final SchemaOptions options;

  public StagingTables(
      SchemaGraph graph,
      DdlExecutor ddl,
      GraphStore store,
      Teardown teardown,
      ColumnApplier columns,
      TableCreator tables,
      Reconciler reconciler,
      RuleLifter lifter,
      PartitionRouting routing,
      SchemaOptions options) {
    this.graph = graph;
    this.ddl = ddl;
    this.store = store;
    this.teardown = teardown;
    this.columns = columns;
    this.tables = tables;
    this.reconciler = reconciler;
    this.lifter = lifter;
    this.routing = routing;
    this.options = options;
  }

  public Node of(String table) throws SchemaException {
    Node copy = graph.find(ItemIds.staging(table));
    if (copy == null || copy.applied == null) {
      throw new SchemaException(
          graph.names().label(graph.node(table)), "no copy of it has begun. Have it copied again.");
    }
    return copy;
  }

  public void begin(Table table, Item shape) throws SQLException {
    discard(table.id());
    Node copy = graph.node(ItemIds.staging(table.id()));
    graph.want(copy, shape.movedTo(null, store.privateName("copy", table.id())));
    ddl.functions().retryFunctions(copy);
    reconciler.provideFor(copy, "table " + table.label());
    graph.place(copy, graph.names().destination(copy).orElseThrow());
    try {
      tables.create(copy);
    } catch (SchemaException e) {
      throw TableFailures.of(graph, copy, e.about("table " + table.label()));
    }
  }

  public void reshape(Table table, Item shape) throws SQLException {
    Node copy = of(table.id());
    if (!shape.members().key().equals(copy.want().members().key())) {
      ddl.run(copy, "DROP INDEX IF EXISTS " + index(copy).sql());
    }
    graph.want(copy, shape.movedTo(null, copy.want().name()));
    reconciler.provideFor(copy, "table " + table.label());
  }

  /** Rows may share a deferrable key for a moment, so such a key's index is not unique. */
  public void index(String table, boolean unique) throws SQLException {
    Node copy = of(table);
    List<String> key = copy.want().members().keyNames();
    if (!key.isEmpty() && indexUniqueness(index(copy)).isEmpty()) {
      ddl.run(
          copy,
          "CREATE %sINDEX %s ON %s (%s)"
              .formatted(
                  unique ? "UNIQUE " : "",
                  Quote.name(index(copy).name()),
                  copy.where().sql(),
                  Quote.names(key)));
      ddl.run(copy, "ANALYZE " + copy.where().sql() + " (" + Quote.names(key) + ")");
    }
  }

  public void discard(String table) throws SQLException {
    Node copy = graph.find(ItemIds.staging(table));
    if (copy != null) {
      graph.want(copy, null);
      teardown.undo(copy);
    }
  }

  /** Gives the tables the rows of their copies. What the rows held up is left to the reconciler. */
  public void end(List<Node> ending, String position, RowTransfer fallback) throws SQLException {
    Map<Node, RowSwap> swaps = new LinkedHashMap<>();
    Set<Node> replacing = new HashSet<>();
    routing.requireWholeFamilies(ending);
    for (Node table : ending) {
      reconciler.provideFor(table, graph.names().label(table));
      ddl.functions().requireSameValues(table);
      if (tables.takeOver(table)) {
        for (Node member : graph.ancestry(table)) {
          columns.forgetMissing(member);
        }
        RowSwap swap = new RowSwap(ddl, options, table, position);
        if (isRouted(table) && ddl.manages(table) && routing.root(table).isEmpty()) {
          // It is about to be attached, and here its tombstones belong to other partitions.
          swap.purge();
        } else {
          swap.clear();
        }
        swaps.put(table, swap);
      } else if (isRouted(table)) {
        tables.create(table);
        tables.setNotNull(table);
        swaps.put(table, new RowSwap(ddl, options, table, position));
      } else {
        promote(table);
      }
      replacing.addAll(graph.ancestry(table));
    }
    for (Node table : ending) {
      table.live = true;
      graph.touch(table);
      graph.wake(table.id);
    }
    leaveStaleRelatives(replacing);
    liftUnvalidatedChecks(replacing);
    replacing.forEach(graph::revisit);
    reconciler.run(Kind.COPY, replacing);
    fill(swaps, table -> !isRouted(table), fallback);
    if (ending.stream().anyMatch(StagingTables::isRouted)) {
      // Rows can be routed only once every partition is attached.
      replacing.forEach(table -> graph.linksUp(table).forEach(graph::revisit));
      reconciler.run(Kind.LINK, Set.of());
      liftUnvalidatedChecks(replacing);
      fill(swaps, StagingTables::isRouted, fallback);
    }
    lifter.retryAfterSnapshot(ending);
  }

  private void fill(Map<Node, RowSwap> swaps, Predicate<Node> chosen, RowTransfer fallback)
      throws SQLException {
    List<Node> filled = swaps.keySet().stream().filter(chosen).toList();
    Map<Place, List<RowSwap.Load>> byDestination = new LinkedHashMap<>();
    for (Node table : filled) {
      RowSwap.Load load =
          requireNonNull(swaps.get(table)).load(of(table.id), routing.target(table));
      byDestination.computeIfAbsent(load.destination(), first -> new ArrayList<>()).add(load);
    }
    for (List<RowSwap.Load> loads : byDestination.values()) {
      RowSwap.fill(loads, lifter, fallback);
    }
    for (Node table : filled) {
      discard(table.id);
    }
  }

  private static boolean isRouted(Node table) {
    return PartitionRouting.rootId(table).isPresent();
  }

  /** A family changes shape as one, so a member whose rows cannot follow yet has to leave it. */
  private void leaveStaleRelatives(Set<Node> family) throws SQLException {
    for (Node member : family) {
      if (member.applied == null || member.wanted == null || member.settled()) {
        continue;
      }
      for (Node link : teardown.staleLinks(member)) {
        teardown.undo(link);
      }
    }
  }

  /** The source may have rows that break these, so they are added again after the rows. */
  private void liftUnvalidatedChecks(Set<Node> family) throws SQLException {
    for (Node member : family) {
      for (Node part : graph.users(member)) {
        if (part.is(Kind.CONSTRAINT)
            && part.details() instanceof ConstraintDetails check
            && (!check.valid() || part.violation != null)) {
          teardown.undo(part);
        }
      }
      for (Node part : graph.wanters(member)) {
        if (part.applied == null
            && member.applied != null
            && ddl.manages(member)
            && part.is(Kind.CONSTRAINT)
            && part.details() instanceof ConstraintDetails check
            && !check.valid()) {
          dropOnceInherited(member, part.want().name());
        }
      }
    }
  }

  /** A detached partition keeps its parent's checks, before the graph has them as its own. */
  private void dropOnceInherited(Node table, String check) throws SQLException {
    String own =
        "SELECT FROM pg_constraint WHERE conrelid = %s AND conname = %s AND contype = 'c' AND coninhcount = 0 AND NOT convalidated"
            .formatted(Probes.oid(table.where()), Quote.literal(check));
    if (!ddl.catalog().rows(own).isEmpty()) {
      ddl.run(
          table, "ALTER TABLE " + table.where().sql() + " DROP CONSTRAINT " + Quote.name(check));
    }
  }

  private void promote(Node table) throws SQLException {
    Node copy = of(table.id);
    Place index = new Place(table.where().schema(), index(copy).name());
    tables.promote(copy, table);
    graph.want(copy, null);
    graph.forget(copy);
    tables.setNotNull(table);
    Optional<Boolean> unique = indexUniqueness(index);
    if (unique.isPresent() && !(unique.get() && becomesKey(table, index))) {
      ddl.run(table, "DROP INDEX " + index.sql());
    }
  }

  /** The copy's index serves as the primary key if that is no more than a list of columns. */
  private boolean becomesKey(Node table, Place index) throws SQLException {
    String plain = TableItems.keyDefinition(table.id, table.want().members().key());
    for (Node key : graph.wanters(table)) {
      if (key.is(Kind.KEY) && key.want().statements().create().endsWith(plain)) {
        String name =
            key.want().name().isEmpty() ? table.where().name() + "_pkey" : key.want().name();
        String add =
            "ALTER TABLE %s ADD CONSTRAINT %s PRIMARY KEY USING INDEX %s"
                .formatted(table.where().sql(), Quote.name(name), Quote.name(index.name()));
        if (ddl.attempt(() -> ddl.run(table, add)).isPresent()) {
          return false;
        }
        graph.place(key, new Place("", name));
        graph.apply(key, key.want());
        return true;
      }
    }
    return false;
  }

  /** Empty if there is no such index. */
  private Optional<Boolean> indexUniqueness(Place index) throws SQLException {
    return ddl
        .catalog()
        .rows(
            "SELECT indisunique FROM pg_index WHERE indexrelid = to_regclass(%s)"
                .formatted(Quote.literal(index.sql())))
        .stream()
        .map(row -> row.get(0).equals("t"))
        .findAny();
  }

  private static Place index(Node copy) {
    return new Place(Place.SINK_SCHEMA, copy.where().name() + "_key");
  }
}
