package io.tailrace.sink.postgres.schema.translate;

import static io.tailrace.sink.postgres.schema.model.Template.SELF;

import io.tailrace.postgres.description.ConstraintDetails;
import io.tailrace.postgres.description.Expression;
import io.tailrace.postgres.description.IndexDetails;
import io.tailrace.postgres.description.TableDetails;
import io.tailrace.postgres.description.TypeDetails;
import io.tailrace.postgres.description.ViewDetails;
import io.tailrace.sink.postgres.config.DdlMode;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.ItemIds;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.Script;
import io.tailrace.sink.postgres.schema.model.Template;
import io.tailrace.sink.postgres.schema.model.Trait;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The items of indexes and constraints. Tombstones are to break none but the primary key. */
public final class ConstraintItems {
  /** The three parts of a foreign key: up to REFERENCES, its columns, and the rest. */
  private static final Pattern FOREIGN_KEY =
      Pattern.compile(
          "(U)( REFERENCES U)(.*)".replace("U", "(?:\"[^\"]*+\"|[^\")])*+\\)"), Pattern.DOTALL);

  private ConstraintItems() {}

  static void index(Draft draft, IndexDetails index) {
    String table = index.table();
    boolean onView = draft.details(table) instanceof ViewDetails;
    if (onView && draft.options().mode() != DdlMode.ALL) {
      return;
    }
    if (!draft.trusts(index.definition())) {
      draft.leaveOut(Draft.UNTRUSTED);
      return;
    }
    boolean soft = draft.options().softDeletes() && !onView;
    String definition = draft.bind(index.definition(), table);
    Item item =
        switch (index.role()) {
          case INDEX -> index(table, false, definition);
          case UNIQUE_INDEX -> index(table, !soft, definition);
          case PRIMARY_KEY ->
              constraint(table, Kind.KEY, IndexOptions.with(definition, index.options()));
          case UNIQUE ->
              soft
                  ? index(table, false, columns(index))
                  : constraint(
                      table, Kind.CONSTRAINT, IndexOptions.with(definition, index.options()));
          case EXCLUSION -> soft ? null : constraint(table, Kind.CONSTRAINT, definition);
        };
    if (item == null) {
      draft.leaveOut("tombstones might break it");
      return;
    }
    String digest = index.role() + " " + soft + ' ' + index.definition().digest();
    if (draft.details(table) instanceof TableDetails owner && owner.partitionKey() != null) {
      // No command alters the options of a partitioned index.
      digest += String.join(",", index.options());
    } else {
      IndexOptions.addItems(draft, index);
    }
    Script script = item.statements().withDigest(digest);
    if (item.kind().tableConstraint()) {

      List<Long> columns = index.columns().stream().map(Long::valueOf).toList();
      script =
          script.withTrait(
              Trait.PLAIN_KEY,
              index.options().isEmpty()
                  && definition.equals(TableItems.keyDefinition(table, columns)));
    }
    draft.main(
        item.named(draft.name(index.name()), item.address())
            .using(index.definition().uses())
            .with(script),
        index.comment());
    linkToParent(draft, index);
    draft.comment("index comment", "INDEX " + Template.name(draft.id()), index.indexComment());
  }

  private static String columns(IndexDetails index) {
    return index.columns().stream()
        .map(column -> Template.member(index.table(), column))
        .collect(Collectors.joining(", ", "(", ")"));
  }

  private static Item index(String table, boolean unique, String definition) {
    Script script =
        Script.of(
                "CREATE %sINDEX %s ON %s %s"
                    .formatted(
                        unique ? "UNIQUE " : "",
                        Template.bare(SELF),
                        Template.name(table),
                        definition),
                "DROP INDEX IF EXISTS " + Template.name(SELF))
            .unless(Probes.index(table))
            .withTrait(Trait.UNIQUE_INDEX, unique);
    // An expression may fail on a row that the source no longer has.
    String bare = IndexOptions.without(definition);
    boolean computed = bare.indexOf('(') != bare.lastIndexOf('(');
    return Item.partOf(table, Kind.INDEX, script)
        .named("", "INDEX " + Template.name(SELF))
        .strictIf(unique || computed);
  }

  private static Item constraint(String owner, Kind kind, String definition) {
    boolean domain = kind == Kind.DOMAIN_CONSTRAINT;
    String alter = (domain ? "ALTER DOMAIN " : "ALTER TABLE ") + Template.name(owner);
    String self = Template.bare(SELF);
    String exists =
        switch (kind) {
          case KEY -> Probes.key(owner);
          case DOMAIN_CONSTRAINT -> Probes.domainConstraint(owner);
          default -> Probes.constraint(owner);
        };
    // The timing follows the last parenthesis, where no name or constant can look like it.
    String timing = definition.substring(definition.lastIndexOf(')') + 1);
    Script script =
        Script.of(
                alter + " ADD CONSTRAINT " + self + ' ' + definition,
                alter + " DROP CONSTRAINT IF EXISTS " + self)
            .withTrait(Trait.DEFERRABLE, timing.contains(" DEFERRABLE"))
            .withTrait(Trait.INITIALLY_DEFERRED, timing.contains(" INITIALLY DEFERRED"));
    return Item.partOf(owner, kind, script.unless(exists))
        .named("", "CONSTRAINT " + self + (domain ? " ON DOMAIN " : " ON ") + Template.name(owner))
        .strictIf(true);
  }

  /** A check or a foreign key. */
  static void constraint(Draft draft, ConstraintDetails constraint) {
    String owner = constraint.owner();
    String references = constraint.references();
    if (draft.options().mode() != DdlMode.ALL) {
      draft.leaveOut("ddl.mode=tables carries no checks and no foreign keys");
      return;
    }
    if (draft.options().softDeletes()) {
      draft.leaveOut("tombstones might break it");
      return;
    }

    if (!constraint.valid() && draft.details(owner) instanceof TypeDetails) {
      draft.leaveOut("until it is validated, it might refuse values that the source has");
      return;
    }
    String definition = definition(draft, constraint) + (constraint.valid() ? "" : " NOT VALID");
    Item item =
        draft.details(owner) instanceof TypeDetails
            ? constraint(owner, Kind.DOMAIN_CONSTRAINT, definition)
            : constraint(
                owner, references == null ? Kind.CONSTRAINT : Kind.FOREIGN_KEY, definition);
    List<String> uses = new ArrayList<>(constraint.definition().uses());
    if (references != null) {
      uses.add(references);
    }
    draft.main(
        item.named(draft.name(constraint.name()), item.address())
            .using(uses)
            .with(
                item.statements()
                    .withTrait(Trait.NOT_VALID, !constraint.valid())
                    .withDigest(constraint.valid() + " " + constraint.definition().digest())),
        constraint.comment());
  }

  /** The columns after REFERENCES, up to the first closing parenthesis, are the other table's. */
  private static String definition(Draft draft, ConstraintDetails constraint) {
    Expression whole = constraint.definition();
    String references = constraint.references();
    Matcher parts = FOREIGN_KEY.matcher(whole.sql());
    if (references == null || !parts.matches()) {
      return draft.bind(whole, constraint.owner());
    }
    StringBuilder template = new StringBuilder();
    for (int part = 1; part <= 3; part++) {
      Expression piece = new Expression(parts.group(part), "", true, whole.uses());
      template.append(draft.bind(piece, part == 2 ? references : constraint.owner()));
    }
    return template.toString();
  }

  /** A partition's index is to belong to the same index of its parent as on the source. */
  private static void linkToParent(Draft draft, IndexDetails index) {
    if (index.parent() != null
        && draft.details(index.table()) instanceof TableDetails table
        && !table.parents().isEmpty()) {
      draft.add(
          "under " + index.parent(),
          Item.partOf(draft.id(), Kind.INDEX_LINK, Script.of("", ""))
              .using(List.of(index.parent(), ItemIds.link(index.table(), table.parents().get(0)))));
    }
  }
}
