package io.tailrace.sink.postgres.schema.reconcile;

import static io.tailrace.sink.postgres.schema.model.Template.SELF;
import static java.util.Objects.requireNonNull;

import io.tailrace.postgres.Quote;
import io.tailrace.postgres.SqlStates;
import io.tailrace.postgres.description.IndexDetails;
import io.tailrace.sink.postgres.schema.apply.ColumnApplier;
import io.tailrace.sink.postgres.schema.apply.EnumApplier;
import io.tailrace.sink.postgres.schema.apply.PartitionIndexMatcher;
import io.tailrace.sink.postgres.schema.apply.RowTypeApplier;
import io.tailrace.sink.postgres.schema.apply.TableCreator;
import io.tailrace.sink.postgres.schema.apply.Teardown;
import io.tailrace.sink.postgres.schema.containment.ConstraintViolations;
import io.tailrace.sink.postgres.schema.containment.RuleLifter;
import io.tailrace.sink.postgres.schema.containment.UnsupportedObjects;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.execute.FunctionResolver;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.Readiness;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.graph.TableFailures;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.ItemIds;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Members;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import io.tailrace.sink.postgres.schema.model.Script;
import io.tailrace.sink.postgres.schema.model.Template;
import io.tailrace.sink.postgres.schema.ownership.NameClaims;
import io.tailrace.sink.postgres.schema.ownership.PreexistingObjects;
import io.tailrace.sink.postgres.schema.ownership.SpareNames;
import io.tailrace.sink.postgres.schema.safety.FunctionPrivileges;
import io.tailrace.sink.postgres.schema.safety.TargetExtensions;
import io.tailrace.sink.postgres.schema.translate.ConstraintItems;
import io.tailrace.sink.postgres.schema.translate.IndexOptions;
import io.tailrace.sink.postgres.schema.translate.RowTypeItems;
import io.tailrace.sink.postgres.table.Tombstones;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/** Makes or changes one object whose turn has come, or takes over the one that has its name. */
public final class ObjectBuilder {
  private final SchemaGraph graph;
  private final DdlExecutor ddl;
  private final Teardown teardown;
  private final ColumnApplier columns;
  private final EnumApplier enums;
  private final TableCreator tables;
  private final NameClaims claims;
  private final PreexistingObjects objects;
  private final SpareNames spares;
  private final TargetExtensions extensions;
  private final FunctionPrivileges privileges;
  private final RowTypeApplier rowTypes;
  private final LinkBuilder links;
  private final UnsupportedObjects unsupported;
  private final ConstraintViolations violations;
  private final RuleLifter lifter;

  /** The indexes that have failed once, and get a second try. */
  private final Set<Node> postponed = new HashSet<>();

  /** The indexes that were made anew for their parents' sake, which happens once. */
  private final Set<Node> rebuilt = new HashSet<>();

  public ObjectBuilder(
      SchemaGraph graph,
      DdlExecutor ddl,
      Teardown teardown,
      ColumnApplier columns,
      EnumApplier enums,
      TableCreator tables,
      NameClaims claims,
      PreexistingObjects objects,
      SpareNames spares,
      TargetExtensions extensions,
      FunctionPrivileges privileges,
      RowTypeApplier rowTypes,
      LinkBuilder links,
      UnsupportedObjects unsupported,
      ConstraintViolations violations,
      RuleLifter lifter) {
    this.links = links;
    this.rowTypes = rowTypes;
    this.graph = graph;
    this.ddl = ddl;
    this.teardown = teardown;
    this.columns = columns;
    this.enums = enums;
    this.tables = tables;
    this.claims = claims;
    this.objects = objects;
    this.spares = spares;
    this.extensions = extensions;
    this.privileges = privileges;
    this.unsupported = unsupported;
    this.violations = violations;
    this.lifter = lifter;
  }

  void create(Node node) throws SQLException {
    if (node.is(Kind.TABLE)) {
      tables.establishEmpty(node, extensions.objectionTo(node, graph.names().label(node)));
      return;
    }
    if (lifter.isLifted(node)) {
      return;
    }
    Item item = node.want();
    Place place = graph.names().destination(node).orElseThrow();
    Optional<String> collision = claims.collisionOfOther(node, place);
    if (collision.isPresent()) {
      unsupported.leaveOut(node, collision.get());
      return;
    }
    Optional<String> table = spares.awaitedTable(node, place);
    if (table.isPresent()) {
      graph.waitFor(node, table.get());
      return;
    }
    graph.place(node, spares.choose(node, place));
    // Each lock takes room on the server, and a column's sequence is no other log's.
    if (item.owner() == null && graph.find(ItemIds.ownership(node.id)) == null) {
      ddl.reserve(item.name());
    }
    objects.detect(node);
    try {
      Optional<String> objection = objection(node);
      if (objection.isPresent()) {
        unsupported.leaveOut(node, objection.get());
      } else if (item.kind() == Kind.EXTENSION) {
        // Only the tables that use an extension depend on it, and they say so when it is missing.
        extensions
            .provide(node)
            .ifPresent(
                reason ->
                    unsupported.leaveOut(
                        node,
                        reason
                            + ". If it is needed, install it on the target and restart the task"));
      } else if (node.details() instanceof IndexDetails && item.kind() != Kind.KEY) {
        patient(node);
      } else if (RowTypeItems.isShell(item)) {
        ddl.guard(() -> rowTypes.makeShell(node));
      } else if (isDispensable(node)) {
        Optional<SchemaException> failure = ddl.attempt(() -> make(node));
        if (failure.isPresent()) {
          refuse(node, failure.get());
        }
      } else if (item.kind() == Kind.LINK) {
        links.attach(node, () -> make(node));
      } else {
        ddl.guard(() -> make(node));
      }
      if (item.kind() == Kind.FUNCTION && node.applied != null) {
        privileges.made(node);
      }
    } finally {
      if (node.applied == null) {
        node.place = null;
      }
    }
  }

  /** Returns whether the target has taken it. */
  boolean tryCreate(Node node) throws SQLException {
    return ddl.attempt(() -> create(node)).isEmpty() && node.applied != null;
  }

  private void make(Node node) throws SQLException {
    Item item = node.want();
    switch (item.kind()) {
      case ENUM -> enums.create(node);
      case INDEX_LINK -> new PartitionIndexMatcher(graph, ddl, teardown).align(node, rebuilt::add);
      case MULTIRANGE -> findMultirange(node);
      case COMPOSITE -> {
        if (ddl.catalog().any(node, Probes.TYPE)) {
          tables.adopt(node, Optional.empty());
          graph.revisit(node);
          return;
        }
        ddl.change(
            node,
            "CREATE TYPE "
                + Template.name(SELF)
                + " AS "
                + ColumnApplier.declaration(item.members()));
      }
      default -> {
        Script script = item.statements();
        boolean found = mayExist(item) && ddl.catalog().any(node, script.exists());
        if (found && item.kind() == Kind.SEQUENCE) {
          alterSequence(node);
        } else if (found && (item.kind() == Kind.CONSTRAINT || item.kind() == Kind.FOREIGN_KEY)) {
          violations.validate(node);
        } else if (found) {
          ddl.change(node, script.alter().equals(script.create()) ? "" : script.alter());
        } else if (item.kind() == Kind.SEQUENCE) {
          spares.createSequence(node, () -> objects.create(node, script.create()));
        } else if (node.details() instanceof IndexDetails) {
          prepare(node);
          buildIndex(node);
        } else {
          prepare(node);
          objects.create(node, script.create());
        }
        if (item.kind() == Kind.KEY && (found || item.name().isEmpty())) {
          graph.place(node, new Place("", ddl.catalog().values(node, script.exists()).get(0)));
        }
      }
    }
    graph.apply(node, item);
  }

  private boolean mayExist(Item item) {
    boolean part = item.kind().tableConstraint() || item.kind() == Kind.INDEX;
    return !(part && tables.isBare(graph.node(requireNonNull(item.owner()))));
  }

  private void prepare(Node node) throws SQLException {
    if (node.is(Kind.FUNCTION)) {
      // A body may name what comes later, and is as good as on the source.
      ddl.run(node, "SET LOCAL check_function_bodies = off");
    } else if (node.is(Kind.QUERY)) {
      objects.requireOurs(graph.owner(node));
    } else if (node.is(Kind.LINK)) {
      links.inheritChecks(node);
    } else if (node.is(Kind.CONSTRAINT) && node.want().name().contains("_not_null")) {
      yieldName(node);
    } else if (node.is(Kind.KEY)) {
      makeRoomForKey(graph.owner(node));
    }
  }

  /** Removes the tombstones that a new primary key has no place for: each value has one row. */
  private void makeRoomForKey(Node table) throws SQLException {
    Members shape = table.want().members();
    if (shape.column(Tombstones.DELETED).isEmpty() || shape.key().isEmpty()) {
      return;
    }
    String key = Quote.names(shape.keyNames());
    ddl.write(
        table,
        """
        DELETE FROM ONLY %1$s WHERE %2$s AND (NOT ROW(%3$s) IS NOT NULL OR ctid IN (
          SELECT ctid FROM (
            SELECT ctid, row_number() OVER (PARTITION BY %3$s ORDER BY %2$s, %4$s DESC) AS n
            FROM ONLY %1$s) ranked WHERE n > 1))"""
            .formatted(table.where().sql(), Tombstones.DELETED, key, Tombstones.SYNCED_AT));
  }

  /** PostgreSQL 18 names each NOT NULL just as people name the check that stands in for one. */
  private void yieldName(Node check) throws SQLException {
    String table = requireNonNull(check.want().owner());
    if (ddl.catalog().any(check, Probes.notNull(table))) {
      ddl.change(
          check,
          "ALTER TABLE %s RENAME CONSTRAINT %s TO %s"
              .formatted(
                  Template.name(table), Template.bare(SELF), Quote.name("not_null_" + check.id)));
    }
  }

  /**
   * An index also takes in deleted rows that some transaction can still see, and those may be too
   * long for it or fail its expression. On the source they were gone.
   */
  private void patient(Node node) throws SQLException {
    boolean again = postponed.remove(node);
    boolean rowsMayLinger = again && ddl.catalog().any(node, Probes.OTHER_TRANSACTIONS);
    Optional<SchemaException> failure = ddl.attempt(() -> make(node));
    if (failure.isEmpty()) {
      return;
    }
    boolean byRows = SqlStates.is(failure.get(), "22", "54", "P0");
    if (byRows && !again) {
      postponed.add(node);
      graph.waitFor(node, Readiness.COMMIT);
    } else if (byRows && rowsMayLinger && !RuleLifter.mayRefuseRows(graph, node)) {
      throw new SQLException(
          "%s waits for the target's open transactions, which may keep deleted rows that it refuses: %s"
              .formatted(graph.names().label(node), failure.get().reason()),
          "55P03",
          failure.get());
    } else {
      refuse(node, failure.get());
    }
  }

  /** Why the target must go without an object, although its statement might well succeed. */
  private Optional<String> objection(Node node) throws SQLException {
    if (!node.want().kind().rebuildable() || node.is(Kind.KEY)) {
      return Optional.empty();
    }
    Optional<String> objection =
        extensions.usedBy(node)
            ? extensions.objection(node, node.want().statements().create())
            : Optional.empty();
    if (objection.isEmpty() && RuleLifter.mayRefuseRows(graph, node)) {
      objection =
          ddl.functions()
              .writer(node)
              .map(
                  it ->
                      "it runs "
                          + graph.names().label(it)
                          + ", which would change rows a second time");
    }
    return objection.isPresent() ? objection : unsupported.missingCast(node);
  }

  /** Whether a PostgreSQL source's object can be left out if the target cannot make it. */
  private static boolean isDispensable(Node node) {
    return switch (node.want().kind()) {
      case SCHEMA, ENUM, NOT_NULL, SEQUENCE, LINK, COMMENT, SEQUENCE_VALUE -> false;
      case KEY -> node.details() != null;
      // Row security and identities are settings too.
      case SETTING -> node.want().strict() || node.id.startsWith(node.want().owner() + " default");
      default -> true;
    };
  }

  private void refuse(Node node, SchemaException failure) throws SQLException {
    if (SqlStates.is(failure, "42809") && rowTypes.needsMoreThanRowType(node)) {
      unsupported.leaveOut(node, "it needs a relation of which the target has only the row type");
      return;
    }
    if (violations.explain(node, failure)) {
      violations.concede(node, failure);
      return;
    }
    Optional<String> shortage =
        SqlStates.is(failure, "42P07") && node.place != null
            ? claims.collisionOfRelation(node, graph.names().qualified(node))
            : unsupported.explain(node, failure);
    if (shortage.isPresent()) {
      unsupported.leaveOut(node, shortage.get());
    } else {
      ddl.refuse(failure);
    }
  }

  /** Makes up for what an object that is there and unchanged still lacks. */
  void complete(Node node) throws SQLException {
    if (node.violation != null) {
      violations.revalidate(node);
    }
  }

  /**
   * For an object that has to wait. If its new definition will never come, the old one must not go
   * on showing or computing what the source's no longer does.
   */
  void withdraw(Node node) throws SQLException {
    if (node.applied != null
        && (node.is(Kind.VIEW) || node.is(Kind.FUNCTION))
        && unsupported.isHopeless(node)
        && teardown.holder(node).isEmpty()) {
      teardown.undo(node);
    }
  }

  /**
   * Changes an object that is there.
   *
   * @param replacing its rows are about to be replaced
   */
  void alter(Node node, boolean replacing) throws SQLException {
    Item item = node.want();
    if (RowTypeItems.isShell(item)) {
      ddl.guard(() -> rowTypes.makeShell(node));
    } else if (item.kind() == Kind.COMPOSITE) {
      Item before = node.have();
      Optional<SchemaException> failure = ddl.attempt(() -> columns.reshape(node, replacing));
      if (failure.isPresent()) {
        graph.apply(node, before);
        refuse(node, failure.get());
      }
    } else if (item.kind() == Kind.TABLE && TableFailures.below(graph, node).isEmpty()) {
      tables.reshapeEmpty(node, extensions.objectionTo(node, graph.names().label(node)));
    } else if (item.kind().relation()) {
      extensions.requireHarmless(node, graph.names().label(node));
      columns.reshape(node, replacing);
    } else if (item.kind() == Kind.ENUM) {
      ddl.guard(() -> enums.alter(node));
    } else if (item.kind() == Kind.VIEW || item.kind() == Kind.FUNCTION) {
      replaceCode(node);
    } else {
      ddl.guard(() -> replace(node));
    }
  }

  /**
   * What cannot be replaced in place, such as a view with a renamed column, is made anew. A
   * function that a table holds on to stays as it was, and {@link FunctionResolver} keeps it from
   * computing rows.
   */
  private void replaceCode(Node node) throws SQLException {
    Optional<String> objection = objection(node);
    Optional<SchemaException> failure =
        objection.isPresent() ? Optional.empty() : ddl.attempt(() -> replace(node));
    if (objection.isEmpty() && failure.isEmpty()) {
      return;
    }
    if (teardown.holder(node).isEmpty()) {
      teardown.undo(node);
    } else if (failure.isPresent()) {
      refuse(node, failure.get());
    } else {
      unsupported.leaveOut(node, objection.orElseThrow());
    }
  }

  /** New bounds may leave out the target's value. The source's follows by itself. */
  private void alterSequence(Node node) throws SQLException {
    String alter = node.want().statements().alter();
    objects.alterSequence(
        node,
        () -> {
          if (ddl.attempt(() -> ddl.change(node, alter)).isPresent()) {
            ddl.change(node, alter + " RESTART");
          }
        });
  }

  private void replace(Node node) throws SQLException {
    if (node.is(Kind.FUNCTION)) {
      prepare(node);
    }
    Item item = node.want();
    if (item.kind() == Kind.SEQUENCE) {
      alterSequence(node);
    } else if (item.kind().tableConstraint()) {
      ddl.change(node, ConstraintItems.promotion(node).orElseThrow());
    } else if (!item.kind().rebuildable()
        || item.kind() == Kind.VIEW
        || !ddl.catalog().any(node, item.statements().exists())) {
      ddl.change(node, item.statements().alter());
    }
    graph.apply(node, item.namedAs(node.have()));
  }

  /** Takes it where it is, for its range may be older than the item. */
  private void findMultirange(Node multirange) throws SQLException {
    Node range = graph.node(multirange.want().uses().get(0));
    String query =
        """
        SELECT nspname, typname FROM pg_range JOIN pg_type t ON t.oid = rngmultitypid
          JOIN pg_namespace n ON n.oid = typnamespace
        WHERE rngtypid = to_regtype(%s)"""
            .formatted(Quote.literal(range.where().sql()));
    ddl.catalog()
        .rows(query)
        .forEach(row -> graph.place(multirange, new Place(row.get(0), row.get(1))));
    multirange.preexisting = range.preexisting;
  }

  /** Builds an index. If the target refuses an option, their items set the others afterwards. */
  private void buildIndex(Node index) throws SQLException {
    String create = index.want().statements().create();
    String bare = IndexOptions.without(create);
    if (!bare.equals(create)) {
      Optional<SchemaException> failure = ddl.attempt(() -> ddl.change(index, create));
      if (failure.isEmpty()) {
        return;
      }
      if (!SqlStates.is(failure.get(), "22023")) {
        throw failure.get();
      }
      ddl.warn(
          "The index %s is built without its options: %s"
              .formatted(index.where().name(), failure.get().reason()));
    }
    ddl.change(index, bare);
  }
}
