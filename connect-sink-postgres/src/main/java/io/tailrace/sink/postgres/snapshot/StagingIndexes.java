package io.tailrace.sink.postgres.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.postgres.Quote;
import io.tailrace.postgres.description.IndexDetails;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.Template;
import io.tailrace.sink.postgres.schema.model.Trait;
import io.tailrace.sink.postgres.schema.safety.TargetExtensions;
import io.tailrace.sink.postgres.state.SnapshotStep;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The indexes of a staging table, and what becomes of them when that becomes the table. */
record StagingIndexes(SchemaGraph graph, DdlExecutor ddl, TargetExtensions extensions) {
  private static final String KEY = "_key";

  /** What an index may need beside its table, since it runs no code of the source's. */
  private static final Set<Kind> INERT =
      Set.of(Kind.SCHEMA, Kind.EXTENSION, Kind.COLLATION, Kind.ENUM);

  /** The statement that indexes the key; none if there is no key, or it has its index. */
  Optional<String> forKey(Node table, Node staging) throws SQLException {
    List<String> key = staging.want().members().keyNames();
    Place index = keyIndex(staging);
    if (key.isEmpty() || existing(staging).containsKey(index.name())) {
      return Optional.empty();
    }
    // Rows may share a deferrable key for a moment.
    String unique = keys(table, Trait.DEFERRABLE).findAny().isPresent() ? "" : "UNIQUE ";
    String columns = staging.where().sql() + " (" + Quote.names(key) + ")";
    return Optional.of(
        "CREATE %sINDEX %s ON %s".formatted(unique, Quote.name(index.name()), columns));
  }

  void dropKey(Node staging) throws SQLException {
    ddl.run(staging, "DROP INDEX IF EXISTS " + keyIndex(staging).sql());
  }

  /**
   * The jobs that give a staging table the indexes which its table will want, under names of their
   * own. Those that need a function or another table are built at the end.
   */
  List<EndJob> forNewTable(Node table, Node staging) throws SQLException {
    List<EndJob> jobs = new ArrayList<>();
    if (keys(table, Trait.PLAIN_KEY).findAny().isPresent()) {
      forKey(table, staging).ifPresent(sql -> jobs.add(building(table, sql, false)));
    }
    Map<String, Node> missing = prebuildable(table, staging.where().name());
    missing.keySet().removeAll(existing(staging).keySet());
    for (Map.Entry<String, Node> named : missing.entrySet()) {
      Node index = named.getValue();
      String create = plainUnique(index).orElse(index.want().statements().create());
      if (!extensions.usedBy(index) || extensions.objection(index, create).isEmpty()) {
        boolean altersTable = index.is(Kind.CONSTRAINT) && plainUnique(index).isEmpty();
        jobs.add(building(table, onStaging(create, named.getKey(), table, staging), altersTable));
      }
    }
    jobs.sort(Comparator.comparing(EndJob::exclusive));
    return jobs;
  }

  private static EndJob building(Node table, String sql, boolean exclusive) {
    return new EndJob(SnapshotStep.BUILDING_INDEXES, List.of(table.id), sql, null, exclusive);
  }

  /**
   * For a unique constraint that is no more than its columns: the template of its index, which can
   * be built beside others. Adding a constraint locks the whole table.
   */
  private static Optional<String> plainUnique(Node part) {
    if (!part.is(Kind.CONSTRAINT) || !(part.details() instanceof IndexDetails index)) {
      return Optional.empty();
    }
    String columns =
        index.columns().stream()
            .map(column -> Template.member(index.table(), column))
            .collect(Collectors.joining(", ", "(", ")"));
    String self = Template.bare(Template.SELF);
    return part.want().statements().create().endsWith(self + " UNIQUE " + columns)
        ? Optional.of(
            "CREATE UNIQUE INDEX %s ON %s %s"
                .formatted(self, Template.name(index.table()), columns))
        : Optional.empty();
  }

  /** Gives a table the indexes that it had as a staging table of this name, or drops them. */
  void adopt(Node table, String stagingName) throws SQLException {
    Map<String, Node> wanted = prebuildable(table, stagingName);
    for (Map.Entry<String, Boolean> found : existing(table).entrySet()) {
      Place index = new Place(table.where().schema(), found.getKey());
      Node part = wanted.get(index.name());
      boolean uniqueKey = index.name().equals(stagingName + KEY) && found.getValue();
      if (!(part != null ? becomesPart(part, index) : uniqueKey && becomesKey(table, index))) {
        drop(table, index);
      }
    }
  }

  private boolean becomesPart(Node part, Place index) throws SQLException {
    String name = part.want().name();
    return becomes(
        part,
        name,
        plainUnique(part).isPresent()
            ? "ALTER TABLE %s ADD CONSTRAINT %s UNIQUE USING INDEX %s"
                .formatted(
                    graph.owner(part).where().sql(), Quote.name(name), Quote.name(index.name()))
            : "ALTER INDEX " + index.sql() + " RENAME TO " + Quote.name(name));
  }

  private boolean becomesKey(Node table, Place index) throws SQLException {
    Node key = keys(table, Trait.PLAIN_KEY).findAny().orElse(null);
    if (key == null) {
      return false;
    }
    String name = key.want().name().isEmpty() ? table.where().name() + "_pkey" : key.want().name();
    return becomes(
        key,
        name,
        "ALTER TABLE %s ADD CONSTRAINT %s PRIMARY KEY USING INDEX %s"
            .formatted(table.where().sql(), Quote.name(name), Quote.name(index.name())));
  }

  /** False if the statement fails, as when the name is taken. The reconciler deals with that. */
  private boolean becomes(Node part, String name, String statement) throws SQLException {
    if (ddl.attempt(() -> ddl.run(graph.owner(part), statement)).isPresent()) {
      return false;
    }
    graph.place(part, new Place("", name));
    graph.apply(part, part.want());
    return true;
  }

  private void drop(Node table, Place index) throws SQLException {
    ddl.run(
        table,
        "ALTER TABLE %s DROP CONSTRAINT IF EXISTS %s; DROP INDEX IF EXISTS %s"
            .formatted(table.where().sql(), Quote.name(index.name()), index.sql()));
  }

  /** By its name on the staging table, which changes with its definition. */
  private Map<String, Node> prebuildable(Node table, String stagingName) {
    Map<String, Node> indexes = new LinkedHashMap<>();
    for (Node part : graph.wanters(table)) {
      if (part.details() instanceof IndexDetails
          && !part.is(Kind.KEY)
          && part.applied == null
          && part.want().needs().stream().allMatch(id -> id.equals(table.id) || isInert(id))
          && part.want().references().stream().noneMatch(it -> it.literal() && isOwn(it, table))) {
        String definition = part.id + ' ' + part.want().statements().create();
        UUID digest = UUID.nameUUIDFromBytes(definition.getBytes(UTF_8));
        indexes.put(stagingName + '_' + Long.toHexString(digest.getMostSignificantBits()), part);
      }
    }
    return indexes;
  }

  private boolean isInert(String id) {
    Node need = graph.find(id);
    return need != null && need.settled() && INERT.contains(need.want().kind());
  }

  private static boolean isOwn(Template.Reference reference, Node table) {
    return reference.id().equals(table.id) || reference.id().equals(Template.SELF);
  }

  private String onStaging(String create, String name, Node table, Node staging) {
    return Template.render(
        create,
        (reference, following) -> {
          if (!isOwn(reference, table)) {
            return graph.names().spell(table, reference, following);
          }
          return switch (reference.form()) {
            case MEMBER ->
                Quote.name(table.want().members().column(reference.member()).orElseThrow().name());
            case QUALIFIED -> staging.where().sql();
            default ->
                Quote.name(reference.id().equals(Template.SELF) ? name : staging.where().name());
          };
        });
  }

  private Stream<Node> keys(Node table, Trait trait) {
    return graph.wanters(table).stream().filter(key -> key.is(Kind.KEY) && key.want().has(trait));
  }

  /** The names of a table's indexes, and whether each is unique. */
  private Map<String, Boolean> existing(Node table) throws SQLException {
    String query =
        "SELECT relname, indisunique FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE indrelid = ";
    return ddl.catalog().rows(query + Probes.oid(table.where())).stream()
        .collect(Collectors.toMap(row -> row.get(0), row -> row.get(1).equals("t")));
  }

  private static Place keyIndex(Node staging) {
    return new Place(Place.SINK_SCHEMA, staging.where().name() + KEY);
  }
}
