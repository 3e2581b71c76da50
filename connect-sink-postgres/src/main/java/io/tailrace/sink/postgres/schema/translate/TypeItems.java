package io.tailrace.sink.postgres.schema.translate;

import static io.tailrace.sink.postgres.schema.model.Template.SELF;
import static java.util.Objects.requireNonNull;

import io.tailrace.core.sink.api.TableException;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.description.CollationDetails;
import io.tailrace.postgres.description.ColumnDetails;
import io.tailrace.postgres.description.Expression;
import io.tailrace.postgres.description.ExtensionDetails;
import io.tailrace.postgres.description.SchemaDetails;
import io.tailrace.postgres.description.TypeDetails;
import io.tailrace.sink.postgres.config.DdlMode;
import io.tailrace.sink.postgres.config.Naming;
import io.tailrace.sink.postgres.schema.model.Column;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.ItemIds;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Members;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.Script;
import io.tailrace.sink.postgres.schema.model.Template;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;

/** The items of what columns are made of: schemas, extensions, collations and types. */
public final class TypeItems {
  /** Extensions that add types, operators and pure functions, and reach nothing outside. */
  public static final Set<String> EXTENSIONS =
      Set.of(
          "bloom",
          "btree_gin",
          "btree_gist",
          "citext",
          "cube",
          "earthdistance",
          "fuzzystrmatch",
          "hstore",
          "intarray",
          "isn",
          "ltree",
          "pg_trgm",
          "pgcrypto",
          "plpgsql",
          "postgis",
          "seg",
          "unaccent",
          "uuid-ossp",
          "vector");

  private static final String NAME = Template.name(SELF);

  private TypeItems() {}

  static Item schema(Naming naming, String name) throws TableException {
    if (Naming.isReserved(naming.schema(name))) {
      throw Draft.defect(
          "schema " + name,
          "its name on the target is reserved. Give it another with schema.mapping, then run"
              + " `tailrace resync` for its tables.");
    }
    return Item.in(null, Kind.SCHEMA, "SCHEMA", naming.schema(name))
        .with(Script.of("", "DROP SCHEMA IF EXISTS " + NAME));
  }

  static void schema(Draft draft, SchemaDetails schema) throws TableException {
    Item item = schema(draft.options().naming(), schema.name());
    // The sink's role seldom owns these, and they may hold more than this source's objects.
    boolean shared =
        item.name().equals("public")
            || draft.options().naming().schemas().containsKey(schema.name());
    draft.main(item, shared ? null : schema.comment());
  }

  static void extension(Draft draft, ExtensionDetails extension) {
    String self = Template.bare(SELF);
    String create =
        "CREATE EXTENSION "
            + self
            + (extension.schema() == null ? "" : " SCHEMA " + Template.schemaOf(SELF));
    boolean allowed = EXTENSIONS.contains(extension.name());
    draft.main(
        Item.in(extension.schema(), Kind.EXTENSION, "", "")
            .named(extension.name(), "EXTENSION " + self)
            .using(extension.uses())
            .with(
                Script.of(
                    allowed ? create : "", allowed ? "DROP EXTENSION IF EXISTS " + self : "")));
  }

  static void collation(Draft draft, CollationDetails collation) {
    StringJoiner options = new StringJoiner(", ", " (", ")");
    new TreeMap<>(collation.options())
        .forEach((key, value) -> options.add(Quote.name(key) + " = " + Quote.literal(value)));
    Script script =
        Script.of("CREATE COLLATION " + NAME + options, "DROP COLLATION IF EXISTS " + NAME)
            .unless(Probes.COLLATION);
    draft.main(
        Item.in(collation.schema(), Kind.COLLATION, "COLLATION", draft.name(collation.name()))
            .with(script),
        collation.comment());
  }

  static void type(Draft draft, TypeDetails type) {
    String name = draft.name(type.name());
    Item item;
    if (type.labels() != null) {
      List<Column> labels =
          type.labels().stream().map(it -> Column.label(it.id(), it.name())).toList();
      item = Item.in(type.schema(), Kind.ENUM, "TYPE", name).with(Members.of(labels));
    } else if (type.attributes() != null) {
      item =
          Item.in(type.schema(), Kind.COMPOSITE, "TYPE", name)
              .with(shape(draft, type.attributes(), type.uses()));
    } else if (type.domain() != null) {
      item =
          Item.in(type.schema(), Kind.DOMAIN, "DOMAIN", name)
              .with(domain(draft, type, type.domain()));
    } else {
      item =
          Item.in(type.schema(), Kind.RANGE, "TYPE", name)
              .with(range(draft, type, requireNonNull(type.range())));
    }
    draft.main(item, type.comment());
  }

  static Members shape(Draft draft, List<ColumnDetails> attributes, List<String> uses) {
    List<Column> columns = new ArrayList<>();
    for (ColumnDetails attribute : attributes) {
      columns.add(
          new Column(
              attribute.number(),
              draft.name(attribute.name()),
              draft.type(attribute.type(), uses),
              draft.collation(attribute.collation()),
              "",
              null));
      draft.comment(
          "comment " + attribute.number(),
          "COLUMN "
              + Template.name(draft.id())
              + '.'
              + Template.member(draft.id(), attribute.number()),
          attribute.comment());
    }
    return Members.of(columns);
  }

  private static Script domain(Draft draft, TypeDetails type, TypeDetails.Domain domain) {
    String id = draft.id();
    String alter = "ALTER DOMAIN " + Template.name(id);
    Expression expression = domain.expression();
    if (expression != null && !draft.trusts(expression)) {
      draft.leaveOut("default", "", Draft.UNTRUSTED);
    } else if (expression != null) {
      Script script =
          Script.of(
                  alter + " SET DEFAULT " + draft.bind(expression.sql(), expression.uses()),
                  alter + " DROP DEFAULT")
              .withDigest(expression.digest());
      draft.add("default", Item.partOf(id, Kind.SETTING, script).using(expression.uses()));
    }
    if (domain.notNull() && !draft.options().softDeletes()) {
      Script script = Script.of(alter + " SET NOT NULL", alter + " DROP NOT NULL");
      draft.add("not null", Item.partOf(id, Kind.SETTING, script).strictIf(true));
    }
    return definition(
        "DOMAIN",
        draft.type(domain.base(), type.uses()) + ' ' + draft.collation(domain.collation()));
  }

  private static Script range(Draft draft, TypeDetails type, TypeDetails.Range range) {
    StringJoiner options = new StringJoiner(", ", "RANGE (", ")");
    options.add("subtype = " + draft.type(range.subtype(), type.uses()));
    options.add("multirange_type_name = " + multirange(draft, type, range));
    if (range.collation() != null) {
      options.add(draft.collation(range.collation()).replaceFirst("COLLATE", "collation ="));
    }
    if (range.operatorClass() != null) {
      options.add("subtype_opclass = " + draft.bind(range.operatorClass(), type.uses()));
    }
    Expression difference = range.difference();
    if (difference != null) {
      // It cannot be left out later, when the target's catalog has told whose function it is.
      if (draft.trusts(difference)
          && (draft.options().mode() == DdlMode.ALL
              || difference.sql().startsWith("pg_catalog."))) {
        options.add("subtype_diff = " + draft.bind(difference.sql(), difference.uses()));
      } else {
        draft.leaveOut("subtype_diff", "", Draft.UNTRUSTED);
      }
    }
    return definition("TYPE", options.toString());
  }

  private static Script definition(String keyword, String as) {
    return Script.of(
            "CREATE " + keyword + ' ' + NAME + " AS " + as,
            "DROP " + keyword + " IF EXISTS " + NAME)
        .unless(Probes.TYPE);
  }

  /**
   * A multirange comes and goes with its range, but has a name and a schema of its own. Adds its
   * item, and returns the template of the name to create the range with.
   */
  private static String multirange(Draft draft, TypeDetails type, TypeDetails.Range range) {
    String schema = Objects.requireNonNullElse(range.multirangeSchema(), type.schema());
    String name = draft.name(range.multirange());
    draft.put(
        ItemIds.multirange(draft.id()),
        Item.in(schema, Kind.MULTIRANGE, "TYPE", name)
            .using(List.of(draft.id()))
            .with(Script.of("", "")));
    String home =
        range.multirangeSchema() == null ? Template.schemaOf(SELF) : Template.bare(schema);
    return home + '.' + Quote.name(name);
  }
}
