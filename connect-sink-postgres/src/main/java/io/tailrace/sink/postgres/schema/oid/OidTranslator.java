package io.tailrace.sink.postgres.schema.oid;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.model.Change;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.SqlStates;
import io.tailrace.postgres.description.SequenceValue;
import io.tailrace.sink.postgres.config.Naming;
import io.tailrace.sink.postgres.schema.catalog.LeftOutListing;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Column;
import io.tailrace.sink.postgres.schema.model.ItemIds;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.SchemaOptions;
import io.tailrace.sink.postgres.schema.oid.ReferentResolver.Referent;
import io.tailrace.sink.postgres.schema.oid.ValueFormReader.Holder;
import io.tailrace.sink.postgres.schema.safety.PartitionRouting;
import io.tailrace.sink.postgres.schema.translate.RegType;
import io.tailrace.sink.postgres.schema.translate.ValueForm;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Turns the source's names in values of {@code regclass} and its kin into the target's oids. Left
 * to itself, the target would refuse the name of what it is yet to get, and take a mapped name or a
 * bare number for another object's. A value that it can never have breaks its table.
 */
public final class OidTranslator {
  private static final Pattern OID = Pattern.compile("[1-9]\\d*");
  private static final int LONGEST_NAME = 63;
  private static final int MOST_CACHED = 50_000;

  private final Connection connection;
  private final SchemaGraph graph;
  private final Naming naming;
  private final ValueFormReader forms;
  private final ReferentResolver referents;
  private final OidFailures failures;
  private final OidTracker objects;
  private Map<String, Plan> tables = new HashMap<>();
  private Map<String, Plan> stagingTables = new HashMap<>();
  private Map<Name, String> translated = new HashMap<>();

  private record Name(RegType type, String text) {}

  /** The fields of a layout that hold names. */
  private record Plan(Layout layout, Node table, List<Field> fields) {}

  private record Field(int position, String name, ValueForm form) {}

  public OidTranslator(
      Connection connection,
      String log,
      SchemaGraph graph,
      DdlExecutor ddl,
      SchemaOptions options,
      LeftOutListing leftOut) {
    this.connection = connection;
    this.graph = graph;
    naming = options.naming();
    forms = new ValueFormReader(graph, ddl, options.mode());
    referents = new ReferentResolver(graph, naming);
    failures = new OidFailures(graph, referents, options.mode());
    PartitionRouting routing = new PartitionRouting(graph, ddl, naming);
    StoredOidRewriter stored =
        new StoredOidRewriter(connection, graph, ddl, routing, forms, failures);
    objects = new OidTracker(graph, ddl, new OidStore(connection, log), referents, stored, leftOut);
  }

  /** A change for a live table. */
  public Change inTable(Change change) throws SQLException {
    return translate(change, plan(change.layout(), false));
  }

  /** A change for a staging table. */
  public Change inStaging(Change change) throws SQLException {
    return translate(change, plan(change.layout(), true));
  }

  /** Whole lines of COPY text for a staging table. */
  public String inStaging(Layout layout, String lines) throws SQLException {
    Plan plan = plan(layout, true);
    if (plan.fields().isEmpty()) {
      return lines;
    }
    StringBuilder result = new StringBuilder(lines.length());
    for (String line : lines.lines().toList()) {
      result.append(translate(new Row(line, layout.fields().size()), plan).text()).append('\n');
    }
    return result.toString();
  }

  /** Whether rows for a table's staging table have to pass through here. */
  public boolean translatesStaging(Layout layout) throws SQLException {
    return !plan(layout, true).fields().isEmpty();
  }

  /** The same for rows of any layout. It may ask the target. */
  public boolean translatesStaging(String table) throws SQLException {
    return translates(graph.node(ItemIds.staging(table)));
  }

  /** Whether a table has columns whose values are translated, and may be rewritten later. */
  public boolean translates(Node table) throws SQLException {
    return !forms.columns(table).isEmpty();
  }

  /** Breaks a table whose stored values have lost their object; to follow each save. */
  public void requireAll() throws SQLException {
    objects.requireAll();
  }

  /** The value that a new column has in a table's older rows. Stale rows can do without. */
  public @Nullable String inNewColumn(Node table, Column column, @Nullable String value)
      throws SQLException {
    ValueForm form = value == null ? null : forms.of(table, column).orElse(null);
    if (value == null || form == null) {
      return value;
    }
    for (Node holder : graph.subtree(table)) {
      if (holder.live || holder.is(Kind.COPY)) {
        return form.rewrite(value, (type, name) -> translate(holder, column.name(), type, name));
      }
    }
    return null;
  }

  /** A cast between numbers and names keeps the oids, which mean other objects here. */
  public void requireSameMeaning(Node table, Column before, Column after) throws SQLException {
    if (table.live && holdsOids(table, before) != holdsOids(table, after)) {
      throw failures.reinterpreted(table, after.name());
    }
  }

  private boolean holdsOids(Node table, Column column) throws SQLException {
    return forms.of(table, column).filter(ValueForm::holdsOids).isPresent();
  }

  /** Gives rows the oids that a partition's bound is about to be checked against. */
  public void rewriteNow() throws SQLException {
    objects.rewriteNow();
    translated = emptied(translated);
  }

  /** Takes note of a node that has changed. */
  public void changed(Node node) {
    if (!(node.details() instanceof SequenceValue)) {
      referents.index(node);
      objects.changed();
      tables = emptied(tables);
      stagingTables = emptied(stagingTables);
      translated = emptied(translated);
    }
  }

  /** Precedes a commit. */
  public void follow() throws SQLException {
    objects.follow();
    translated = emptied(translated);
  }

  public void startOver() throws SQLException {
    objects.startOver();
    translated = emptied(translated);
  }

  /** Clearing a map takes as long as it was ever large. */
  private static <K, V> Map<K, V> emptied(Map<K, V> map) {
    return map.isEmpty() ? map : new HashMap<>();
  }

  private Plan plan(Layout layout, boolean staging) throws SQLException {
    Map<String, Plan> plans = staging ? stagingTables : tables;
    Plan plan = plans.get(layout.table());
    if (plan == null || !plan.layout().equals(layout)) {
      Node table = graph.node(staging ? ItemIds.staging(layout.table()) : layout.table());
      Map<String, Holder> columns = forms.columns(table);
      List<Field> fields = new ArrayList<>();
      for (int i = 0; i < layout.fields().size() && !columns.isEmpty(); i++) {
        String name = layout.fields().get(i).name();
        Holder holder = columns.get(naming.name(name));
        if (holder != null) {
          fields.add(new Field(i, name, holder.form()));
        }
      }
      plan = new Plan(layout, table, fields);
      plans.put(layout.table(), plan);
    }
    return plan;
  }

  private Change translate(Change change, Plan plan) throws SQLException {
    if (plan.fields().isEmpty()) {
      return change;
    }
    Row before = change.before();
    return new Change(
        change.operation(),
        change.layout(),
        translate(change.row(), plan),
        before == null ? null : translate(before, plan));
  }

  private Row translate(Row row, Plan plan) throws SQLException {
    String[] texts = row.fields();
    for (Field field : plan.fields()) {
      String text = texts[field.position()];
      String value = text.equals(Row.UNSENT) ? null : Row.value(text);
      if (value != null) {
        ValueForm.Rewriter<SQLException> names =
            (type, name) -> translate(plan.table(), field.name(), type, name);
        texts[field.position()] = Row.of(field.form().rewrite(value, names)).text();
      }
    }
    return new Row(String.join("\t", texts), row.width());
  }

  private String translate(Node table, String column, RegType type, String text)
      throws SQLException {
    Name name = new Name(type, text);
    String result = translated.get(name);
    if (result == null) {
      result = resolve(table, column, type, text);
      if (translated.size() >= MOST_CACHED) {
        translated.clear();
      }
      translated.put(name, result);
    }
    return result;
  }

  private String resolve(Node table, String column, RegType type, String text) throws SQLException {
    if (type == RegType.NAME) {
      if (text.getBytes(UTF_8).length <= LONGEST_NAME
          || lookUp(type, text).equals(Optional.of(text))) {
        return text;
      }
      throw failures.unknown(table, column, type, text);
    }
    List<Referent> found =
        OID.matcher(text).matches()
            ? List.of(new Referent(type.catalog(), type.prefix() + text, ""))
            : referents.find(type, text);
    if (found.size() == 1) {
      return objects
          .oid(found.get(0))
          .orElseThrow(() -> failures.lost(table, column, found.get(0)))
          .toString();
    }
    if ((type == RegType.RANGE ? List.of("empty", "{}") : List.of("-", "0")).contains(text)) {
      return text;
    }
    Optional<String> spelling =
        found.isEmpty() && type != RegType.RANGE
            ? referents.spelling(type, text)
            : Optional.empty();
    return (spelling.isEmpty() ? spelling : lookUp(type, spelling.get()))
        .orElseThrow(() -> failures.unknown(table, column, type, text));
  }

  private Optional<String> lookUp(RegType type, String name) throws SQLException {
    String query = "SELECT ?::text::" + type.sql() + (type.catalog().isEmpty() ? "" : "::oid");
    Savepoint savepoint = connection.setSavepoint();
    Optional<String> found;
    try {
      found = Optional.of(Queries.texts(connection, query, name).get(0));
    } catch (SQLException e) {
      if (SqlStates.isTransient(e)) {
        throw e;
      }
      connection.rollback(savepoint);
      // No cause could be stored that quotes it. The writer's is made for that.
      found = SqlStates.is(e, "22P05") ? Optional.of(name) : Optional.empty();
    }
    connection.releaseSavepoint(savepoint);
    return found;
  }
}
