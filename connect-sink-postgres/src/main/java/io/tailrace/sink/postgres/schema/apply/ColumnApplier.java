package io.tailrace.sink.postgres.schema.apply;

import static io.tailrace.sink.postgres.schema.model.Template.SELF;

import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.schema.catalog.DdlDeadLetters;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.PendingDdl;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Column;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Members;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import io.tailrace.sink.postgres.schema.model.ServerErrors;
import io.tailrace.sink.postgres.schema.model.TargetColumn;
import io.tailrace.sink.postgres.schema.model.Template;
import io.tailrace.sink.postgres.schema.oid.OidTranslator;
import io.tailrace.sink.postgres.schema.ownership.PreexistingObjects;
import io.tailrace.sink.postgres.schema.ownership.TableOwnership;
import io.tailrace.sink.postgres.schema.plan.Precision;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Leads the columns of a table or a composite type from the applied shape to the wanted one.
 * Parents go first, and what a child inherits is left to them.
 */
public record ColumnApplier(
    SchemaGraph graph,
    DdlExecutor ddl,
    Teardown teardown,
    TableOwnership ownership,
    PreexistingObjects objects,
    OidTranslator oids,
    DdlDeadLetters letters) {
  /** The type of a column while its own is made anew. The source spells text otherwise. */
  private static final String INTERIM_TYPE = "pg_catalog.text";

  /** Refuses a column of the user's that would change values without an error. */
  void requireExact(Node node, Column column, TargetColumn there) throws SchemaException {
    if (Precision.rounds(column.type(), there.baseType())) {
      throw new SchemaException(
          graph.names().label(node),
          ("its column %s is %s on the target, which would round the source's values of %s. Give it"
                  + " the source's type, then restart the task.")
              .formatted(column.name(), there.type(), column.type()));
    }
  }

  /** The template of a list that declares the wanted columns. */
  public static String declaration(Members shape) {
    return shape.columns().stream()
        .map(column -> Quote.name(column.name()) + ' ' + column.definition())
        .collect(Collectors.joining(", ", "(", ")"));
  }

  /** Has the columns that somebody has dropped on the target added again, with what went along. */
  public void forgetMissing(Node table) throws SQLException {
    if (table.applied == null || !ddl.manages(table)) {
      return;
    }
    Map<String, TargetColumn> actual = ddl.catalog().columns(table);
    for (Column column : table.have().columns()) {
      if (!actual.containsKey(column.name())) {
        graph.users(table).stream()
            .filter(user -> user.have().mentions(table.id, column.id()))
            .forEach(graph::forget);
        graph.reshape(table, table.have().members().without(column.id()));
      }
    }
  }

  public void dropUnwanted(Node node) throws SQLException {
    List<Column> unwanted =
        node.have().columns().stream()
            .filter(column -> node.want().column(column.id()).isEmpty())
            .sorted(Comparator.comparing(Column::generated).reversed())
            .toList();
    for (Column column : unwanted) {
      for (Node user : graph.users(node).stream().sorted(teardown.order).toList()) {
        if (user.applied != null && user.applied.mentions(node.id, column.id())) {
          teardown.undo(user);
        }
      }
      dropIfThere(node, PendingDdl.drop(node, column));
      graph.reshape(node, node.have().members().without(column.id()));
    }
  }

  /** False if the drop is set aside. */
  public boolean dropIfThere(Node node, PendingDdl drop) throws SQLException {
    TargetColumn actual = ddl.catalog().columns(node).get(drop.member().name());
    return actual == null || actual.inherited() || ddl.guard(drop, () -> drop(node, drop.member()));
  }

  /** A change that loses values reaches every table below a table, and every user of a type. */
  private void requireOurs(Node node) throws SQLException {
    if (node.is(Kind.TABLE)) {
      ownership.requireFamily(node);
    } else {
      objects.requireOurs(node);
    }
  }

  private void drop(Node node, Column column) throws SQLException {
    requireOurs(node);
    boolean childKeepsIt =
        node.holdsRows()
            && graph.children(node).stream().anyMatch(child -> keeps(child, column.name()));
    String relation = childKeepsIt ? "TABLE ONLY " + Template.name(SELF) : node.have().address();
    ddl.change(
        node, "ALTER %s DROP %s %s".formatted(relation, word(node), Quote.name(column.name())));
  }

  private static boolean keeps(Node table, String column) {
    return table.applied != null
        && table.wanted != null
        && table.have().column(column).flatMap(it -> table.want().column(it.id())).isPresent();
  }

  /**
   * Changes types and adds columns.
   *
   * @param replacing the rows are about to be replaced, so their values need not survive
   */
  public void reshape(Node node, boolean replacing) throws SQLException {
    Map<String, TargetColumn> actual = ddl.catalog().columns(node);
    List<Column> wanted = node.want().columns();
    for (Column column : wanted) {
      Column old = node.have().column(column.id()).orElse(null);
      TargetColumn there = actual.get(column.name());
      if (old != null && there != null && old.generated() && !column.generated()) {
        regenerate(node, column, there);
      }
    }
    for (Column column : inOrder(wanted, node)) {
      Column old = node.have().column(column.id()).orElse(null);
      TargetColumn there = actual.get(column.name());
      if (old != null && old.sameAs(column)) {
        continue;
      }
      if (old != null && !old.sameTypeAs(column)) {
        makeWay(node, column, replacing);
      } else if (there == null && node.holdsRows() && ddl.manages(node)) {
        keepChildrensOrder(node, column);
      }
      DdlExecutor.Work change =
          () -> {
            if (old == null || there == null) {
              add(node, column, clearName(node, column, there, replacing), replacing);
              return;
            }
            if (!ddl.manages(node)) {
              requireExact(node, column, there);
            }
            if (!old.sameTypeAs(column) && !there.inherited()) {
              retype(node, column, replacing);
            }
            if (column.generated() && !formula(old).equals(formula(column))) {
              regenerate(node, column, there);
            }
          };
      if (tryWithStale(node, change) || ddl.guard(PendingDdl.change(node, old, column), change)) {
        graph.reshape(node, node.have().members().with(column));
      }
    }
  }

  /**
   * Tries a change that reaches tables with stale rows and columns, and returns whether it is done.
   * If it fails, they leave the family until they are copied.
   */
  boolean tryWithStale(Node table, DdlExecutor.Work change) throws SQLException {
    List<Node> links = teardown.staleLinks(table);
    if (links.isEmpty()) {
      return false;
    }
    if (ddl.attempt(change).isEmpty()) {
      return true;
    }
    teardown.undo(links);
    return false;
  }

  /** Without the schemas of its operators, which the first release's templates hold as text. */
  private static String formula(Column column) {
    return column.generation().replaceAll("OPERATOR\\([^)]*\\.", "OPERATOR(");
  }

  /** The columns that are there come first: a new one may be computed from them. */
  private static List<Column> inOrder(List<Column> wanted, Node node) {
    return wanted.stream()
        .sorted(Comparator.comparing(it -> node.have().column(it.id()).isEmpty()))
        .toList();
  }

  /** A child that is still to get an earlier column leaves its parent, and adds both by itself. */
  private void keepChildrensOrder(Node parent, Column added) throws SQLException {
    for (Node link : graph.linksDown(parent)) {
      Node child = graph.owner(link);
      if (graph.attached(child).stream().anyMatch(table -> lacksOwnBefore(table, parent, added))) {
        teardown.undo(link);
      }
    }
  }

  private static boolean lacksOwnBefore(Node table, Node parent, Column added) {
    if (table.applied == null
        || table.wanted == null
        || table.want().column(added.name()).isEmpty()) {
      return false;
    }
    return table.want().columns().stream()
        .takeWhile(column -> !column.name().equals(added.name()))
        .filter(column -> parent.have().column(column.name()).isEmpty())
        .anyMatch(column -> table.have().column(column.id()).isEmpty());
  }

  /** Takes down what PostgreSQL would try to carry over to the new type, and might fail to. */
  private void makeWay(Node node, Column column, boolean replacing) throws SQLException {
    // PostgreSQL 18 cannot carry over a NOT NULL that a child has under a name of its own.
    boolean partitionsLeave = !node.holdsRows() && partitionOwnsNotNull(node, column);
    for (Node table : graph.subtree(node)) {
      Optional<Column> own =
          Optional.ofNullable(table.applied).flatMap(it -> it.column(column.name()));
      for (Node user : graph.users(table)) {
        boolean isDefault =
            user.is(Kind.SETTING)
                && user.applied != null
                && own.filter(it -> user.have().mentions(table.id, it.id())).isPresent();
        if (isDefault
            || ((replacing || partitionsLeave) && user.is(Kind.FOREIGN_KEY))
            || teardown.isStaleKey(user)) {
          teardown.undo(user);
        }
      }
    }
    if (node.holdsRows() || partitionsLeave) {
      teardown.undo(graph.linksDown(node));
    }
  }

  private boolean partitionOwnsNotNull(Node node, Column column) throws SQLException {
    return node.is(Kind.TABLE) && ddl.catalog().any(node, Probes.partitionsNotNull(column.id()));
  }

  private void retype(Node node, Column column, boolean replacing) throws SQLException {
    requireOurs(node);
    String name = Quote.name(column.name());
    String alter =
        "ALTER %s ALTER %s %s TYPE %s %s"
            .formatted(node.have().address(), word(node), name, column.type(), column.collation());
    String cast = alter + " USING " + name + "::text::" + column.type();
    if (node.have().column(column.id()).orElseThrow().type().equals(INTERIM_TYPE)) {
      ddl.change(node, cast);
      return;
    }
    if (!replacing) {
      oids.requireSameMeaning(node, node.have().column(column.id()).orElseThrow(), column);
    }
    if (!(replacing || isEmptyParent(node)) || column.generated()) {
      ddl.change(node, alter);
      return;
    }
    // Tombstones are all that may be left, and keep what can be read as the new type.
    if (ddl.attempt(() -> ddl.change(node, cast)).isPresent()) {
      ddl.change(node, alter + " USING NULL");
    }
  }

  /** Lets a column do without its type, until its turn comes. A parent goes before its children. */
  void keepAsText(Node table, Column column) throws SQLException {
    TargetColumn there = ddl.catalog().columns(table).get(column.name());
    if (there != null && !there.inherited()) {
      requireOurs(table);
      for (Node member : graph.subtree(table)) {
        for (Node user : graph.users(member).stream().sorted(teardown.order).toList()) {
          boolean query = user.is(Kind.VIEW) || user.is(Kind.QUERY);
          if (user.applied != null
              && (query
                  ? teardown.holder(user).isEmpty()
                  : member
                      .have()
                      .column(column.name())
                      .filter(own -> user.have().mentions(member.id, own.id()))
                      .isPresent())) {
            teardown.undo(user);
          }
        }
      }
      ddl.change(
          table,
          "ALTER TABLE %s ALTER %s TYPE text USING %2$s::text"
              .formatted(Template.name(SELF), Quote.name(column.name())));
    }
    Column interim =
        new Column(column.id(), column.name(), INTERIM_TYPE, "", column.generation(), null);
    graph.reshape(table, table.have().members().with(interim));
  }

  /**
   * Without partitions that hold rows, a change of type rewrites nothing, and yet may need USING.
   */
  private boolean isEmptyParent(Node node) throws SQLException {
    return node.is(Kind.TABLE)
        && !node.holdsRows()
        && !ddl.catalog()
            .any(node, "SELECT FROM pg_partition_tree(" + Probes.oid(SELF) + ") WHERE isleaf");
  }

  private void regenerate(Node node, Column column, TargetColumn there) throws SQLException {
    if (there.inherited()) {
      return;
    }
    String alter = "ALTER " + node.have().address();
    String name = Quote.name(column.name());
    if (!column.generated()) {
      ddl.change(node, alter + " ALTER " + name + " DROP EXPRESSION IF EXISTS");
      return;
    }
    String generation = column.generation();
    String expression = generation.substring(generation.indexOf('('), generation.lastIndexOf(' '));
    String set = alter + " ALTER " + name + " SET EXPRESSION AS " + expression;
    // Before PostgreSQL 17, and for a column that was a plain one, there is no such command.
    if (ddl.attempt(() -> ddl.change(node, set)).isPresent()) {
      for (Node user : graph.users(node)) {
        if (user.applied != null && user.applied.mentions(node.id, column.id())) {
          teardown.undo(user);
        }
      }
      ddl.change(node, alter + " DROP " + name + ", ADD " + name + ' ' + column.definition());
    }
  }

  /**
   * Drops a namesake of a new column that the target once refused to drop, and returns the column
   * that is there then. Neither that nor filling the column may undo rows that came meanwhile.
   */
  private @Nullable TargetColumn clearName(
      Node node, Column column, @Nullable TargetColumn there, boolean replacing)
      throws SQLException {
    if (there == null || there.inherited()) {
      return there;
    }
    boolean outdated = ddl.manages(node) && letters.awaitsDrop(node, column.name());
    if (!replacing
        && (outdated || missing(node, column) != null)
        && letters.isOvertaken(node, column)) {
      throw new SchemaException(
          graph.names().label(node),
          "rows were written while its new column %s was in quarantine, so only a copy can tell that column's values. Run `tailrace resync` for the table."
              .formatted(column.name()));
    }
    if (!outdated) {
      return there;
    }
    Optional<SchemaException> failure = ddl.attempt(() -> drop(node, column));
    if (failure.isPresent()) {
      throw new SchemaException(
          graph.names().label(node),
          "its new column %s has the name of one that cannot be dropped: %s. %s"
              .formatted(
                  column.name(), failure.get().reason(), ServerErrors.remedy(failure.get())));
    }
    return null;
  }

  private void add(Node node, Column column, @Nullable TargetColumn there, boolean replacing)
      throws SQLException {
    String name = Quote.name(column.name());
    String missing =
        replacing || column.generated()
            ? null
            : oids.inNewColumn(node, column, missing(node, column));
    if (there != null) {
      if (!there.inherited()) {
        requireExact(node, column, there);
      }
      if (missing != null && !there.inherited() && !there.generated()) {
        // The user has added it, and could not know the value that the source gave its rows.
        ddl.write(
            node,
            "UPDATE %s SET %s = %3$s WHERE %2$s::text IS DISTINCT FROM %3$s"
                .formatted(node.where().sql(), name, Quote.literal(missing)));
      }
      return;
    }
    if (missing != null && !ddl.manages(node)) {
      throw new SchemaException(
          graph.names().label(node),
          ("the source has given its rows the column %s, and ddl.mode=none forbids adding it. Add"
                  + " it on the target, then restart the task.")
              .formatted(column.name()));
    }
    String alter = "ALTER " + node.have().address();
    String add = "%s ADD %s %s %s".formatted(alter, word(node), name, column.definition());
    // Even a NULL must be spelled out, to overrule the default of a domain.
    boolean filled =
        !node.is(Kind.COMPOSITE)
            && !column.generated()
            && column.clauses().isEmpty()
            && (missing != null || !Template.references(column.type()).isEmpty());
    ddl.change(node, filled ? add + " DEFAULT " + Quote.literal(missing) : add);
    if (filled) {
      ddl.change(node, alter + " ALTER " + name + " DROP DEFAULT");
    }
  }

  /** A partitioned table has no rows, so its partitions know the value. */
  private @Nullable String missing(Node node, Column column) {
    if (node.holdsRows()) {
      return column.missing();
    }
    return graph.subtree(node).stream()
        .filter(table -> table.live && table.wanted != null)
        .flatMap(table -> table.want().column(column.name()).stream())
        .flatMap(own -> Stream.ofNullable(own.missing()))
        .findFirst()
        .orElse(null);
  }

  static String word(Node node) {
    return node.have().address().startsWith("TYPE") ? "ATTRIBUTE" : "COLUMN";
  }
}
