package io.tailrace.sink.postgres.schema.translate;

import static java.util.Objects.requireNonNullElse;

import io.tailrace.postgres.Quote;
import io.tailrace.postgres.description.TypeDetails;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.Script;
import io.tailrace.sink.postgres.schema.model.Template;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A multirange type comes and goes with its range, but has a name and a schema of its own. */
public final class MultirangeItems {
  /** How templates spelled one before it was an item: by its range's schema, and its name. */
  private static final Pattern SPELLED_OUT =
      Pattern.compile("\0SCHEMA - 0 (t\\d+)\0\\.\"(?:[^\"]|\"\")*+\"");

  private static final String WHAT = "multirange";

  private MultirangeItems() {}

  static String id(String range) {
    return range + ' ' + WHAT;
  }

  /** Adds the item, and returns the template of the name that the range is to make it with. */
  static String add(Draft draft, TypeDetails type, TypeDetails.Range range) {
    String schema = requireNonNullElse(range.multirangeSchema(), type.schema());
    String name = draft.name(range.multirange());
    draft.add(
        WHAT,
        Item.in(schema, Kind.MULTIRANGE, "TYPE", name)
            .using(List.of(draft.id()))
            .with(Script.of("", "")));
    String home =
        range.multirangeSchema() == null ? Template.schemaOf(Template.SELF) : Template.bare(schema);
    return home + '.' + Quote.name(name);
  }

  /** Takes it where it is, for its range may be older than the item. */
  public static void find(SchemaGraph graph, DdlExecutor ddl, Node multirange) throws SQLException {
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

  /** The template of a type as it is spelled today. */
  public static String respell(String type) {
    Matcher earlier = SPELLED_OUT.matcher(type);
    return earlier.lookingAt()
        ? Template.name(id(earlier.group(1))) + type.substring(earlier.end())
        : type;
  }
}
