package io.tailrace.sink.postgres.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.model.Change;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.SqlStates;
import io.tailrace.postgres.description.SequenceValue;
import io.tailrace.sink.postgres.schema.Referents.Referent;
import io.tailrace.sink.postgres.schema.ValueForms.Holder;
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
public final class ValueNames {
  private static final Pattern OID = Pattern.compile("[1-9]\\d*");
  private static final int LONGEST_NAME = 63;
  private static final int MOST_CACHED = 50_000;

  private final Connection connection;
  private final Graph graph;
  private final Naming naming;
  private final ValueForms forms;
  private final Referents referents;
  private final Misnomers misnomers;
  private final NamedObjects objects;
  private Map<String, Plan> tables = new HashMap<>();
  private Map<String, Plan> copies = new HashMap<>();
  private Map<Name, String> translated = new HashMap<>();

  private record Name(NameType type, String text) {}

  /** The fields of a layout that hold names. */
  private record Plan(Layout layout, Node table, List<Field> fields) {}

  private record Field(int position, String name, ValueForm form) {}

  ValueNames(
      Connection connection,
      String log,
      Graph graph,
      Commands commands,
      SchemaOptions options,
      LeftOut leftOut) {
    this.connection = connection;
    this.graph = graph;
    naming = options.naming();
    forms = new ValueForms(graph, commands, options.mode());
    referents = new Referents(graph, naming);
    misnomers = new Misnomers(graph, referents, options.mode());
    objects =
        new NamedObjects(
            graph,
            commands,
            new OidLedger(connection, log),
            referents,
            new StoredNames(
                connection,
                graph,
                commands,
                new PartitionRouting(graph, commands, naming),
                forms,
                misnomers),
            leftOut);
  }

  /** A change for a live table. */
  public Change inTable(Change change) throws SQLException {
    return translate(change, plan(change.layout(), false));
  }

  /** A change for a table's copy. */
  public Change inCopy(Change change) throws SQLException {
    return translate(change, plan(change.layout(), true));
  }

  /** Whole lines of COPY text for a table's copy. */
  public String inCopy(Layout layout, String lines) throws SQLException {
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

  /** Breaks a table whose stored values have lost their object; to follow each save. */
  public void requireAll() throws SQLException {
    objects.requireAll();
  }

  /** The value that a new column has in a table's older rows. Stale rows can do without. */
  @Nullable String inNewColumn(Node table, Column column, @Nullable String value)
      throws SQLException {
    ValueForm form = value == null ? null : forms.of(table, column).orElse(null);
    if (value == null || form == null) {
      return value;
    }
    Node holder =
        graph.subtree(table).stream()
            .filter(it -> it.live || it.is(Kind.COPY))
            .findFirst()
            .orElse(null);
    return holder == null
        ? null
        : form.rewrite(value, (type, name) -> translate(holder, column.name(), type, name));
  }

  /** A cast between numbers and names keeps the oids, which mean other objects here. */
  void requireSameMeaning(Node table, Column before, Column after) throws SQLException {
    if (table.live && holdsOids(table, before) != holdsOids(table, after)) {
      throw misnomers.reinterpreted(table, after.name());
    }
  }

  private boolean holdsOids(Node table, Column column) throws SQLException {
    return forms.of(table, column).filter(ValueForm::holdsOids).isPresent();
  }

  /** Gives rows the oids that a partition's bound is about to be checked against. */
  void catchUp() throws SQLException {
    objects.catchUp();
    translated = emptied(translated);
  }

  /** Takes note of a node that has changed. */
  void changed(Node node) {
    if (!(node.details() instanceof SequenceValue)) {
      referents.index(node);
      objects.changed();
      tables = emptied(tables);
      copies = emptied(copies);
      translated = emptied(translated);
    }
  }

  /** Precedes a commit. */
  void follow() throws SQLException {
    objects.follow();
    translated = emptied(translated);
  }

  void startOver() throws SQLException {
    objects.startOver();
    translated = emptied(translated);
  }

  /** Clearing a map takes as long as it was ever large. */
  private static <K, V> Map<K, V> emptied(Map<K, V> map) {
    return map.isEmpty() ? map : new HashMap<>();
  }

  private Plan plan(Layout layout, boolean copy) throws SQLException {
    Plan plan = (copy ? copies : tables).get(layout.table());
    if (plan == null || !plan.layout().equals(layout)) {
      Node table = graph.node(copy ? ItemIds.staging(layout.table()) : layout.table());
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
      (copy ? copies : tables).put(layout.table(), plan);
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

  private String translate(Node table, String column, NameType type, String text)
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

  private String resolve(Node table, String column, NameType type, String text)
      throws SQLException {
    if (type == NameType.NAME) {
      return fitsName(text)
          ? text
          : lookUp(type, text)
              .filter(text::equals)
              .orElseThrow(() -> misnomers.unknown(table, column, type, text));
    }
    List<Referent> found =
        OID.matcher(text).matches()
            ? List.of(new Referent(type.catalog(), type.prefix() + text, ""))
            : referents.find(type, text);
    if (found.size() == 1) {
      return objects
          .oid(found.get(0))
          .orElseThrow(() -> misnomers.lost(table, column, found.get(0)))
          .toString();
    }
    if ((type == NameType.RANGE ? List.of("empty", "{}") : List.of("-", "0")).contains(text)) {
      return text;
    }
    Optional<String> spelling =
        found.isEmpty() && type != NameType.RANGE
            ? referents.spelling(type, text)
            : Optional.empty();
    return (spelling.isEmpty() ? spelling : lookUp(type, spelling.get()))
        .orElseThrow(() -> misnomers.unknown(table, column, type, text));
  }

  private static boolean fitsName(String text) {
    return text.getBytes(UTF_8).length <= LONGEST_NAME;
  }

  private Optional<String> lookUp(NameType type, String name) throws SQLException {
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
