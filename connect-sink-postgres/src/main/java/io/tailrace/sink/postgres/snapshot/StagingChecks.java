package io.tailrace.sink.postgres.snapshot;

import static io.tailrace.sink.postgres.schema.model.Template.SELF;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tailrace.core.model.Table;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.description.ColumnDetails;
import io.tailrace.postgres.description.ConstraintDetails;
import io.tailrace.postgres.description.Details;
import io.tailrace.postgres.description.TableDetails;
import io.tailrace.sink.postgres.schema.containment.RuleLifter;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Column;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Members;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.Template;
import io.tailrace.sink.postgres.schema.model.Trait;
import io.tailrace.sink.postgres.state.SnapshotStep;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * The check constraints of a staging table, which spare the log's session a scan of it once it is
 * the table. PostgreSQL sets NOT NULL and attaches a partition without reading a row if a valid
 * check implies that. Unlike a NOT NULL of the staging table's own, such a proof leaves no name
 * behind.
 *
 * <p>Nothing relies on them. One that refuses a row is dropped by {@link RuleLifter}, and what is
 * not proven is checked by the statement that needs it.
 */
record StagingChecks(SchemaGraph graph, DdlExecutor ddl) {
  private static final String NOT_NULL = "_not_null";

  private record Check(String name, boolean valid, boolean noInherit) {}

  /** Has the rows of a new, empty staging table proven NOT NULL as they are loaded. */
  void begin(Node table, Table described, Node staging) throws SQLException {
    // The check would be parsed again if a row type had to be text for a while, and mean more.
    List<Column> columns =
        notNull(described, staging).stream()
            .filter(it -> !mayBeRow(it) && !it.generated())
            .toList();
    if (table.applied == null && !columns.isEmpty()) {
      ddl.run(staging, add(staging, staging.where().name() + NOT_NULL, proof(areNotNull(columns))));
    }
  }

  /**
   * The jobs by which another session proves what is still open, for a staging table that will
   * become its table. None fails because of the rows.
   */
  List<EndJob> forNewTable(Node table, Node staging) throws SQLException {
    String prefix = staging.where().name();
    Map<String, String> missing = new LinkedHashMap<>();
    List<String> proven = ddl.catalog().values(staging, provenColumns(prefix + NOT_NULL));
    List<Column> columns =
        notNull((Table) requireNonNull(table.source), staging).stream()
            .filter(it -> !proven.contains(it.name()))
            .toList();
    List<String> conditions = new ArrayList<>();
    if (!columns.isEmpty()) {
      conditions.add(areNotNull(columns));
    }
    for (Node member : graph.ancestry(table)) {
      bound(member, staging).ifPresent(conditions::add);
    }
    if (!conditions.isEmpty()) {
      String proof = proof(String.join(" AND ", conditions));
      missing.put(name(prefix, proof), proof);
    }
    prebuildable(table, prefix)
        .forEach((name, check) -> missing.put(name, definition(check, table)));
    existing(staging).forEach(check -> missing.remove(check.name()));
    return missing.entrySet().stream()
        .map(check -> validated(staging, check.getKey(), check.getValue()))
        .map(sql -> new EndJob(SnapshotStep.BUILDING_INDEXES, List.of(table.id), sql, null, true))
        .toList();
  }

  /**
   * Gives a table the source's checks that it had as a staging table of this name.
   *
   * @return the names of the proofs, to be dropped when the table has all its parts
   */
  List<String> adopt(Node table, String stagingName) throws SQLException {
    Map<String, Node> wanted = prebuildable(table, stagingName);
    List<String> proofs = new ArrayList<>();
    for (Check found : existing(table)) {
      Node check = wanted.get(found.name());
      if (check == null && found.valid() && found.noInherit()) {
        proofs.add(found.name());
      } else if (check == null || !found.valid() || !becomes(check, found.name())) {
        drop(table, List.of(found.name()));
      }
    }
    return proofs;
  }

  /** A check might make no sense for a column's next type. */
  void makeWay(Node staging, Item shape) throws SQLException {
    if (shape.columns().stream()
        .anyMatch(
            it -> staging.have().column(it.id()).filter(old -> !old.sameTypeAs(it)).isPresent())) {
      drop(staging, existing(staging).stream().map(Check::name).toList());
    }
  }

  void drop(Node table, List<String> names) throws SQLException {
    if (!names.isEmpty()) {
      ddl.run(
          table,
          names.stream()
              .map(name -> " DROP CONSTRAINT IF EXISTS " + Quote.name(name))
              .collect(joining(",", "ALTER TABLE " + table.where().sql(), "")));
    }
  }

  /** False if the name is taken. The reconciler deals with that. */
  private boolean becomes(Node check, String from) throws SQLException {
    Node table = graph.owner(check);
    String name = check.want().name();
    String rename =
        "ALTER TABLE %s RENAME CONSTRAINT %s TO %s"
            .formatted(table.where().sql(), Quote.name(from), Quote.name(name));
    if (ddl.attempt(() -> ddl.run(table, rename)).isPresent()) {
      return false;
    }
    graph.place(check, new Place("", name));
    graph.apply(check, check.want());
    return true;
  }

  /** A tombstone may be older than a column, so with soft deletes only the key is NOT NULL. */
  private static List<Column> notNull(Table described, Node staging) {
    Members shape = staging.want().members();
    Set<Long> ids = new HashSet<>(shape.key());
    if (!shape.columns().containsAll(Column.TOMBSTONES)) {
      described.columns().stream()
          .filter(Table.Column::notNull)
          .forEach(column -> ids.add((long) column.id()));
      // Only these have the generated columns.
      if (Details.of(described).orElse(null) instanceof TableDetails details) {
        details.columns().stream()
            .filter(it -> it.notNull() && it.generated() == ColumnDetails.Generated.STORED)
            .forEach(column -> ids.add((long) column.number()));
      }
    }
    return shape.columns().stream().filter(it -> ids.contains(it.id())).toList();
  }

  private boolean mayBeRow(Column column) {
    return Template.references(column.type()).stream()
        .map(reference -> graph.node(reference.id()))
        .anyMatch(type -> !type.is(Kind.ENUM) && !type.is(Kind.EXTENSION));
  }

  /** IS NOT NULL would look into the fields of a composite value. */
  private static String areNotNull(List<Column> columns) {
    return columns.stream()
        .map(column -> Quote.name(column.name()) + " IS DISTINCT FROM NULL")
        .collect(joining(" AND "));
  }

  private static String provenColumns(String check) {
    return """
        SELECT attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
        WHERE conrelid = %s AND conname = %s"""
        .formatted(Probes.oid(SELF), Quote.literal(check));
  }

  /**
   * The condition of a range or list partition, as the server words it for a model of the partition
   * and its parent. That of a hash partition holds the parent's oid, and that of a default one
   * changes with its siblings.
   */
  private Optional<String> bound(Node member, Node staging) throws SQLException {
    Node link =
        graph.linksUp(member).stream().filter(it -> it.wanted != null).findAny().orElse(null);
    if (link == null
        || !(member.details() instanceof TableDetails details)
        || details.bound() == null
        || Stream.of(Trait.HASH_PARTITION, Trait.DEFAULT_PARTITION, Trait.BOUND_NAMES_RELATIONS)
            .anyMatch(link.want()::has)) {
      return Optional.empty();
    }
    Node parent = graph.parent(link);
    String key = parent.wanted == null ? "" : parent.want().members().partitioning();
    if (key.isEmpty() || !Template.references(key).stream().allMatch(it -> isColumn(it, SELF))) {
      return Optional.empty();
    }
    Place above = new Place(Place.SINK_SCHEMA, staging.where().name() + "_parent");
    Place below = new Place(Place.SINK_SCHEMA, staging.where().name() + "_partition");
    String model =
        "CREATE TABLE %1$s (LIKE %3$s) %4$s; CREATE TABLE %2$s PARTITION OF %1$s %5$s"
            .formatted(
                above.sql(),
                below.sql(),
                staging.where().sql(),
                spell(key, parent),
                details.bound());
    String query = "SELECT pg_get_partition_constraintdef(" + Probes.oid(below) + ")";
    List<String> found = new ArrayList<>();
    ddl.attempt(
        () -> {
          ddl.run(staging, "SAVEPOINT model; " + model);
          found.addAll(ddl.catalog().rows(query).get(0));
          // Unlike a drop, this frees the locks, and a family may have thousands of members.
          ddl.run(staging, "ROLLBACK TO model; RELEASE model");
        });
    return found.stream().filter(condition -> !condition.isEmpty()).findAny();
  }

  /** The source's checks that need only the table, by their names on the staging table. */
  private Map<String, Node> prebuildable(Node table, String stagingName) {
    Map<String, Node> checks = new LinkedHashMap<>();
    for (Node part : graph.wanters(table)) {
      if (part.is(Kind.CONSTRAINT)
          && part.applied == null
          && part.details() instanceof ConstraintDetails check
          && check.valid()
          && RuleLifter.isPure(check)
          && part.want().needs().equals(Set.of(table.id))
          && Template.references(template(part)).stream().allMatch(it -> isColumn(it, table.id))) {
        checks.put(name(stagingName, part.id + ' ' + definition(part, table)), part);
      }
    }
    return checks;
  }

  /** What follows the constraint's name in the statement that adds it. */
  private static String template(Node check) {
    String create = check.want().statements().create();
    String name = " ADD CONSTRAINT " + Template.bare(SELF);
    return create.substring(create.indexOf(name) + name.length());
  }

  private static String definition(Node check, Node table) {
    return spell(template(check), table);
  }

  private static boolean isColumn(Template.Reference reference, String table) {
    return reference.form() == Template.Form.MEMBER
        && !reference.literal()
        && reference.id().equals(table);
  }

  /** Spells a template that names nothing but columns of this table. */
  private static String spell(String template, Node table) {
    return Template.render(
        template,
        (column, following) ->
            Quote.name(table.want().column(column.member()).orElseThrow().name()));
  }

  /** A child would have to get any other check before it could inherit from the table. */
  private static String proof(String condition) {
    return "CHECK (" + condition + ") NO INHERIT";
  }

  private static String name(String stagingName, String definition) {
    UUID digest = UUID.nameUUIDFromBytes(definition.getBytes(UTF_8));
    return stagingName + '_' + Long.toHexString(digest.getMostSignificantBits());
  }

  private static String add(Node staging, String name, String definition) {
    return "ALTER TABLE %s ADD CONSTRAINT %s %s"
        .formatted(staging.where().sql(), Quote.name(name), definition);
  }

  /** One that the rows break stays NOT VALID, so that it is not tried again. */
  private static String validated(Node staging, String name, String definition) {
    String add = add(staging, name, definition);
    return "DO "
        + Quote.literal(
            "BEGIN %1$s; EXCEPTION WHEN check_violation THEN %1$s NOT VALID; END".formatted(add));
  }

  private List<Check> existing(Node table) throws SQLException {
    String query =
        "SELECT conname, convalidated, connoinherit FROM pg_constraint WHERE contype = 'c' AND conrelid = ";
    return ddl.catalog().rows(query + Probes.oid(table.where())).stream()
        .map(row -> new Check(row.get(0), row.get(1).equals("t"), row.get(2).equals("t")))
        .toList();
  }
}
