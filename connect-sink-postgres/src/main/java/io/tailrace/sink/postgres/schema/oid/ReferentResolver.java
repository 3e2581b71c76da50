package io.tailrace.sink.postgres.schema.oid;

import io.tailrace.postgres.Quote;
import io.tailrace.postgres.description.CollationDetails;
import io.tailrace.postgres.description.Details;
import io.tailrace.postgres.description.FunctionDetails;
import io.tailrace.postgres.description.IndexDetails;
import io.tailrace.postgres.description.SchemaDetails;
import io.tailrace.postgres.description.SequenceDetails;
import io.tailrace.postgres.description.TableDetails;
import io.tailrace.postgres.description.TypeDetails;
import io.tailrace.postgres.description.ViewDetails;
import io.tailrace.sink.postgres.config.Naming;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.translate.RegType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells which of the source's objects a value names, and how the target finds that object. */
final class ReferentResolver {
  private static final String WORD = "\"(?:[^\"]++|\"\")*+\"|[a-z_][a-z0-9_$]*+";
  private static final Pattern QUALIFIED =
      Pattern.compile("(W)\\.(W|[-+*/<>=~!@#%^&|`?]++)".replace("W", WORD));
  private static final Pattern ARGUMENT = Pattern.compile("(?:\"[^\"]*+\"|[^\",])++");
  private static final String MULTIRANGE = " multirange";
  private static final String ARRAY = "[]";

  /** The description of an object that has left the selection stays behind, with its old name. */
  private static final Comparator<Node> LIKELIEST =
      Comparator.<Node, Boolean>comparing(node -> node.live)
          .thenComparing(node -> node.wanted != null)
          .thenComparing(node -> node.id.length())
          .thenComparing(node -> node.id);

  private final SchemaGraph graph;
  private final Naming naming;

  /** The ids that have had each bare name, once one was asked for; readers check. */
  private @Nullable Map<String, Set<String>> ids;

  /**
   * An object of the source's.
   *
   * @param variant tells a type's multirange, and the array of either, from the type itself
   */
  record Referent(String catalog, String id, String variant) {
    /** The source's oid, where the id holds it. */
    Optional<Long> oid() {
      String prefix = RegType.ofCatalog(catalog).prefix();
      return variant.isEmpty() && id.matches(prefix + "\\d+")
          ? Optional.of(Long.valueOf(id.substring(prefix.length())))
          : Optional.empty();
    }
  }

  ReferentResolver(SchemaGraph graph, Naming naming) {
    this.graph = graph;
    this.naming = naming;
  }

  /** Takes note of a node whose description may have changed. */
  void index(Node node) {
    Map<String, Set<String>> index = ids;
    if (index != null) {
      Stream.concat(name(node).map(Place::name).stream(), multirange(node).stream())
          .forEach(name -> index.computeIfAbsent(name, absent -> new HashSet<>()).add(node.id));
    }
  }

  /** The described objects that have this name now. Only functions share one. */
  List<Referent> find(RegType type, String text) {
    Matcher qualified = QUALIFIED.matcher(text);
    boolean bare = type == RegType.REGNAMESPACE;
    if (!bare && !qualified.lookingAt()) {
      return List.of();
    }
    Place name = bare ? new Place("", Place.unquote(text)) : place(qualified);
    String rest = bare ? "" : text.substring(qualified.end());
    List<Node> nodes =
        having(name.name())
            .filter(node -> isOf(type, node.details()) && isCalled(node, name))
            .toList();
    if (type.catalog().equals("pg_proc")) {
      return nodes.stream()
          .filter(node -> rest.isEmpty() || takes(node, rest) || isOnlyOverload(nodes, node, rest))
          .map(node -> new Referent(type.catalog(), node.id, ""))
          .toList();
    }

    Node node = nodes.stream().max(LIKELIEST).orElse(null);
    if (node == null) {
      return List.of();
    }
    String variant = name(node).equals(Optional.of(name)) ? "" : MULTIRANGE;
    return List.of(new Referent(type.catalog(), node.id, variant + rest));
  }

  private boolean isCalled(Node node, Place name) {
    Place own = name(node).orElse(null);
    return own != null
        && own.schema().equals(name.schema())
        && (own.equals(name) || multirange(node).equals(Optional.of(name.name())));
  }

  /** What the source calls it, for a message. */
  String label(Referent referent) {
    return name(graph.node(referent.id())).map(Place::label).orElse("") + referent.variant();
  }

  /** An expression for the target's oid of a described object, which is NULL if it lacks that. */
  String oid(Referent referent) {
    Node node = graph.node(referent.id());
    boolean carried = node.wanted != null && node.applied != null;
    Place place =
        carried
            ? graph.names().qualified(node)
            : name(node).map(it -> mapped(node, it)).filter(it -> isFree(it, node)).orElse(null);
    if (place == null) {
      return "NULL::oid";
    }
    if (node.details() instanceof FunctionDetails function) {
      String address = carried ? graph.names().render(node, node.have().address()) : "";
      int start = address.indexOf(place.sql()) + place.sql().length();
      String arguments =
          carried ? address.substring(start) : '(' + mapped(function.arguments()) + ')';
      return """
          (SELECT min(oid) FROM pg_proc WHERE pronamespace = to_regnamespace(%s) AND proname = %s
             AND translate('(' || pg_get_function_identity_arguments(oid) || ')', '"', '') = %s)"""
          .formatted(
              Quote.literal(Quote.name(place.schema())),
              Quote.literal(place.name()),
              Quote.literal(arguments.replace("\"", "")));
    }
    if (referent.variant().startsWith(MULTIRANGE)) {
      place = new Place(place.schema(), naming.name(multirange(node).orElseThrow()));
    }
    return "to_%s(%s)::oid"
        .formatted(
            RegType.ofCatalog(referent.catalog()).sql(),
            Quote.literal(place.sql() + (referent.variant().endsWith(ARRAY) ? ARRAY : "")));
  }

  /**
   * The target's spelling of a name that no description has: a built-in object's, a role's, or that
   * of what the user has made on both sides. Empty if it could only stand for another object there.
   */
  Optional<String> spelling(RegType type, String text) {
    if (text.matches("pg_(toast\\.|(toast_)?temp_\\d).*")) {
      return Optional.empty();
    }
    if (type == RegType.REGNAMESPACE) {
      return Optional.of(Quote.name(naming.schema(Place.unquote(text))));
    }
    if (List.of(RegType.REGROLE, RegType.ACLITEM, RegType.REGDATABASE).contains(type)) {
      return Optional.of(text);
    }
    Matcher name = QUALIFIED.matcher(text);
    boolean held =
        (type == RegType.REGCLASS || type == RegType.REGTYPE)
            && name.lookingAt()
            && graph.at(mapped(place(name))) != null;
    return held ? Optional.empty() : Optional.of(mapped(text));
  }

  private boolean isFree(Place place, Node node) {
    Node holder = graph.at(place);
    return holder == null || holder.equals(node) || node.details() instanceof FunctionDetails;
  }

  private Place mapped(Node node, Place name) {
    return node.details() instanceof SchemaDetails
        ? new Place("", naming.schema(name.name()))
        : name.mapped(naming);
  }

  private String mapped(String text) {
    return QUALIFIED
        .matcher(text)
        .replaceAll(
            name -> {
              Place place = mapped(place(name));
              boolean operator = !name.group(2).matches(WORD);
              return Matcher.quoteReplacement(
                  operator ? Quote.name(place.schema()) + '.' + name.group(2) : place.sql());
            });
  }

  private Place mapped(Place name) {
    for (Node extension : graph.extensions()) {
      if (extension.members.contains(name.name())
          && name(extension).filter(it -> it.schema().equals(name.schema())).isPresent()) {
        return new Place(extension.where().schema(), name.name());
      }
    }
    return name.mapped(naming);
  }

  private Stream<Node> having(String name) {
    if (ids == null) {
      ids = new HashMap<>();
      graph.all().forEach(this::index);
    }
    Set<String> known = ids.getOrDefault(name, new HashSet<>());
    known.removeIf(id -> graph.find(id) == null || graph.node(id).source == null);
    return known.stream().map(graph::node);
  }

  /** An index, and the sequence of a column, are in their table's schema. */
  private Optional<Place> name(Node node) {
    Details details = node.details();
    if (details instanceof SchemaDetails schema) {
      return Optional.of(new Place("", schema.name()));
    } else if (details instanceof IndexDetails index) {
      return Optional.of(beside(index.table(), index.name()));
    } else if (details instanceof SequenceDetails it && it.owner() != null) {
      Place place = beside(it.owner().table(), it.name());
      return place.schema().isEmpty() ? graph.names().sourceName(node.id) : Optional.of(place);
    } else if (details == null || node.sourceNames.isEmpty()) {
      return Optional.empty();
    }
    return graph
        .names()
        .sourceName(node.id)
        .or(() -> Optional.of(new Place("", node.sourceNames.get(0).name())));
  }

  private Place beside(String table, String name) {
    Node owner = graph.find(table);
    boolean exists = owner != null && owner.source != null;
    return new Place(
        exists ? graph.names().sourceName(table).map(Place::schema).orElse("") : "", name);
  }

  private static Optional<String> multirange(Node node) {
    return node.details() instanceof TypeDetails type && type.range() != null
        ? Optional.of(type.range().multirange())
        : Optional.empty();
  }

  private static boolean isOf(RegType type, @Nullable Details details) {
    boolean rows = details instanceof TableDetails || details instanceof ViewDetails;
    return switch (type) {
      case REGCLASS ->
          rows
              || details instanceof IndexDetails
              || details instanceof SequenceDetails
              || (details instanceof TypeDetails it && it.attributes() != null);
      case REGTYPE -> rows || details instanceof TypeDetails;
      case REGPROC, REGPROCEDURE -> details instanceof FunctionDetails;
      case REGNAMESPACE -> details instanceof SchemaDetails;
      case REGCOLLATION -> details instanceof CollationDetails;
      default -> false;
    };
  }

  /** A description has the arguments' modes and names, and a value only their types. */
  private static boolean takes(Node function, String signature) {
    List<String> types = split(signature.substring(1, signature.length() - 1));
    List<String> arguments = inputs(function);
    boolean all = types.size() == arguments.size();
    for (int i = 0; all && i < types.size(); i++) {
      all = (' ' + arguments.get(i)).endsWith(' ' + types.get(i));
    }
    return all;
  }

  /** A function is not described again when the type of an argument is renamed. */
  private static boolean isOnlyOverload(List<Node> overloads, Node function, String signature) {
    return overloads.size() == 1
        && signature.contains(".")
        && inputs(function).size() == split(signature).size();
  }

  private static List<String> inputs(Node node) {
    List<String> inputs =
        new ArrayList<>(
            node.details() instanceof FunctionDetails it ? split(it.arguments()) : List.of());
    inputs.removeIf(argument -> argument.startsWith("OUT "));
    return inputs;
  }

  private static List<String> split(String list) {
    return ARGUMENT.matcher(list).results().map(found -> found.group().strip()).toList();
  }

  private static Place place(MatchResult name) {
    return Place.unquote(name.group(1), name.group(2));
  }
}
