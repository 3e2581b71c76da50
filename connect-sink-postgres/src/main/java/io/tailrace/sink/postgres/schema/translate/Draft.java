package io.tailrace.sink.postgres.schema.translate;

import io.tailrace.core.model.Table;
import io.tailrace.core.sink.api.TableException;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.description.CollationReference;
import io.tailrace.postgres.description.Details;
import io.tailrace.postgres.description.Expression;
import io.tailrace.postgres.description.ExtensionDetails;
import io.tailrace.postgres.description.SchemaDetails;
import io.tailrace.postgres.description.SequenceDetails;
import io.tailrace.postgres.description.TableDetails;
import io.tailrace.postgres.description.TypeDetails;
import io.tailrace.postgres.description.TypeReference;
import io.tailrace.sink.postgres.config.DdlMode;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.graph.TableFailures;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.ItemIds;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Omission;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.SchemaOptions;
import io.tailrace.sink.postgres.schema.model.Script;
import io.tailrace.sink.postgres.schema.model.Template;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The items that one description becomes, and what it takes to spell them. */
public final class Draft {
  static final String UNTRUSTED = "it runs code that ddl.mode=tables does not trust";

  private static final Pattern NAME_ARRAY = Pattern.compile("'::reg[a-z]+\\[");

  private final SchemaGraph graph;
  private final SchemaOptions options;
  private final TranslationTarget target;
  private final String id;
  private final Map<String, Item> items = new LinkedHashMap<>();
  private final List<Omission> omissions = new ArrayList<>();

  Draft(SchemaGraph graph, SchemaOptions options, TranslationTarget target, String id) {
    this.graph = graph;
    this.options = options;
    this.target = target;
    this.id = id;
  }

  /**
   * Says that a description cannot be mirrored at all, which {@link DescriptionTranslator} takes
   * note of.
   */
  public static TableException defect(String object, String problem) {
    return TableException.broken(List.of(), TableFailures.message(object, problem), null);
  }

  public String id() {
    return id;
  }

  SchemaOptions options() {
    return options;
  }

  Map<String, Item> items() {
    return items;
  }

  List<Omission> omissions() {
    return List.copyOf(omissions);
  }

  String name(String source) {
    return options.naming().name(source);
  }

  void main(Item item) {
    items.put(id, item);
  }

  /** Adds an item that the description implies. No id of the source's has a space. */
  public void add(String what, Item item) {
    put(id + ' ' + what, item);
  }

  void put(String itemId, Item item) {
    items.put(itemId, item);
  }

  /** Adds the main item with its comment. */
  void main(Item item, @Nullable String comment) {
    main(item);
    comment(
        "comment",
        item.address()
            .replace(Template.name(Template.SELF), Template.name(id))
            .replace(Template.bare(Template.SELF), Template.bare(id)),
        comment);
  }

  void comment(String what, String address, @Nullable String comment) {
    if (comment != null) {
      String on = "COMMENT ON " + address + " IS ";
      add(
          what,
          Item.partOf(id, Kind.COMMENT, Script.setting(on + Quote.literal(comment), on + "NULL")));
    }
  }

  /** Whether the sink's role may run an expression. */
  boolean trusts(Expression expression) {
    return options.mode() == DdlMode.ALL
        || (expression.allowed()
            && expression.uses().stream()
                .allMatch(
                    used ->
                        !(details(used) instanceof ExtensionDetails extension)
                            || TypeItems.EXTENSIONS.contains(extension.name())));
  }

  /** Leaves the described object out, with a warning. */
  void leaveOut(String reason) {
    Omission.of(id, details(id), reason).ifPresent(this::leaveOut);
  }

  /** Leaves something of the described object out, with a warning. */
  void leaveOut(String kind, String suffix, String reason) {
    leaveOut(new Omission(kind, id, suffix, reason));
  }

  private void leaveOut(Omission omission) {
    if (options.mode() != DdlMode.NONE) {
      omissions.add(omission);
    }
  }

  /** The source's name for a described object. */
  String label(String object) {
    return graph.names().sourceLabel(object);
  }

  Place sourceName() {
    return graph.names().sourceNames(id).stream().findFirst().orElse(new Place("", id));
  }

  public @Nullable Details details(String object) {
    Node node = graph.find(object);
    return node == null ? null : node.details();
  }

  /**
   * The target's schemas that hold what one of the source's does. Extensions leave a mapped one.
   */
  List<String> homesOf(String schema) {
    String mapped = options.naming().schema(schema);
    boolean left =
        options.naming().schemas().containsKey(schema)
            && graph.all().stream()
                .anyMatch(
                    node ->
                        node.details() instanceof ExtensionDetails extension
                            && extension.schema() != null
                            && details(extension.schema()) instanceof SchemaDetails home
                            && home.name().equals(schema));
    return left ? List.of(mapped, "public") : List.of(mapped);
  }

  /** Whether the partitions of this partitioned table come with a generated column's values. */
  boolean sendsGenerated(String column) {
    return graph.all().stream()
        .anyMatch(
            node ->
                node.source instanceof Table table
                    && table.family().equals(id)
                    && table.columns().stream().anyMatch(it -> it.name().equals(column)));
  }

  boolean isUsers(String object) {
    Node node = graph.find(object);
    return node != null && node.preexisting && !options.replacesExisting();
  }

  TranslationTarget target() {
    return target;
  }

  String type(TypeReference type, List<String> uses) {
    if (type.id() == null) {
      return bind(type.sql(), uses);
    }
    String name = Template.name(type.multirange() ? ItemIds.multirange(type.id()) : type.id());
    return type.array() ? name + "[]" : name;
  }

  String collation(@Nullable CollationReference collation) {
    if (collation == null) {
      return "";
    }
    return "COLLATE " + (collation.id() == null ? collation.sql() : Template.name(collation.id()));
  }

  String bind(String sql, List<String> uses) {
    return sql.indexOf('.') < 0 && !options.naming().lowerCase() ? sql : binder(uses).bind(sql);
  }

  /** Binds an expression over the columns of a table or a view. */
  String bind(Expression expression, String table) {
    List<String> uses = new ArrayList<>(expression.uses());
    uses.add(table);
    TemplateBinder binder = binder(uses);
    if (details(table) instanceof TableDetails details) {
      details.columns().forEach(column -> binder.column(table, column.name(), column.number()));
    }
    return binder.bind(expression.sql());
  }

  /**
   * What a default uses, with the objects that its arrays name, which the source does not track.
   */
  List<String> usesOf(Expression expression) {
    if (!NAME_ARRAY.matcher(expression.sql()).find()) {
      return expression.uses();
    }
    return Stream.concat(expression.uses().stream(), named(expression.sql()).stream())
        .distinct()
        .toList();
  }

  /** The described objects whose names stand in a text. */
  List<String> named(String sql) {
    List<Place> names =
        TemplateBinder.mentions(sql).stream().map(TemplateBinder.Mention::name).toList();
    return graph.all().stream()
        .filter(node -> node.source != null)
        .map(node -> node.id)
        .filter(
            object -> graph.names().sourceNames(object).stream().limit(1).anyMatch(names::contains))
        .toList();
  }

  TemplateBinder binder(List<String> uses) {
    TemplateBinder binder = new TemplateBinder(options.naming());
    // Today's names come first, for one object may have taken the former name of another.
    for (String used : uses) {
      graph.names().sourceNames(used).stream().limit(1).forEach(name -> bind(binder, used, name));
    }
    for (String used : uses) {
      graph.names().sourceNames(used).forEach(name -> bind(binder, used, name));
      if (details(used) instanceof TypeDetails type && type.labels() != null) {
        type.labels().forEach(label -> binder.label(used, label.name(), label.id()));
      }
    }
    return binder;
  }

  private void bind(TemplateBinder binder, String object, Place name) {
    if (details(object) instanceof ExtensionDetails) {
      binder.extension(name.schema(), object);
    } else if (details(object) instanceof SequenceDetails) {
      binder.sequence(name, object);
    } else {
      binder.object(name, object);
    }
  }
}
