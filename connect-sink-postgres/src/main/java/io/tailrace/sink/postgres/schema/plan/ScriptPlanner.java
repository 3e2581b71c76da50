package io.tailrace.sink.postgres.schema.plan;

import static io.tailrace.sink.postgres.schema.model.Template.SELF;
import static java.util.Objects.requireNonNull;

import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Template;
import io.tailrace.sink.postgres.schema.model.Trait;
import io.tailrace.sink.postgres.schema.translate.IndexOptions;

/** Plans the DDL of the objects that have a {@link Script}: all but tables and some types. */
public final class ScriptPlanner {
  private ScriptPlanner() {}

  /** Whether what the target has must be dropped, for good or to be built again. */
  public static boolean mustDrop(Node node) {
    return node.doomed()
        || (node.applied != null
            && !node.settled()
            && node.want().kind().rebuildable()
            && !isPromotion(node)
            && (node.want().statements().alter().isEmpty()
                || node.want().kind() != node.have().kind()));
  }

  /** The source has made a constraint of a unique index, which needs no new build. */
  private static boolean isPromotion(Node node) {
    return node.want().kind().tableConstraint() && node.have().has(Trait.UNIQUE_INDEX);
  }

  /** If the target refuses one of an index's options, their own items set the others afterwards. */
  public static DdlStep createIndex(Node index) {
    DdlStep create = DdlStep.of(index, index.want().statements().create());
    String bare = IndexOptions.without(create.template());
    return bare.equals(create.template()) ? create : create.tolerating("22023").orElse(bare);
  }

  /** New bounds may leave out the target's value. The source's value follows by itself. */
  public static DdlStep alterSequence(Node sequence) {
    String alter = sequence.want().statements().alter();
    return DdlStep.of(sequence, alter).optional().orElse(alter + " RESTART");
  }

  /** Makes a primary key or a unique constraint of the index that has its name. */
  public static DdlStep promoteIndex(Node node) {
    Item item = node.want();
    return DdlStep.of(
        node,
        alterTable(node)
            + (node.is(Kind.KEY) ? " ADD PRIMARY KEY" : " ADD UNIQUE")
            + (" USING INDEX " + Template.bare(SELF))
            + (item.has(Trait.DEFERRABLE) ? " DEFERRABLE" : "")
            + (item.has(Trait.INITIALLY_DEFERRED) ? " INITIALLY DEFERRED" : ""));
  }

  /** Before PostgreSQL 18, a partitioned table can have no such foreign key. */
  public static DdlStep addUnvalidated(Node constraint) {
    return DdlStep.of(constraint, constraint.want().statements().create() + " NOT VALID")
        .optional();
  }

  public static DdlStep validate(Node constraint) {
    return DdlStep.of(
        constraint, alterTable(constraint) + " VALIDATE CONSTRAINT " + Template.bare(SELF));
  }

  /**
   * Renames the NOT NULL that has a check's name. PostgreSQL 18 names them as people name checks.
   */
  public static DdlStep freeNameOf(Node check) {
    String rename = alterTable(check) + " RENAME CONSTRAINT " + Template.bare(SELF);
    return DdlStep.of(check, rename + " TO " + Quote.name("not_null_" + check.id));
  }

  private static String alterTable(Node part) {
    return Template.alterTable(requireNonNull(part.want().owner()));
  }
}
