package io.tailrace.sink.postgres.schema.oid;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.SqlStates;
import io.tailrace.postgres.planner.InlinedFunctions;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import io.tailrace.sink.postgres.schema.model.ServerErrors;
import io.tailrace.sink.postgres.schema.oid.OidStore.Entry;
import io.tailrace.sink.postgres.schema.oid.ValueFormReader.Holder;
import io.tailrace.sink.postgres.schema.safety.PartitionRouting;
import io.tailrace.sink.postgres.schema.translate.RegType;
import io.tailrace.sink.postgres.schema.translate.ValueForm;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds given oids in the rows of a log's tables and staging tables, however deep in a value they
 * lie.
 */
record StoredOidRewriter(
    Connection connection,
    SchemaGraph graph,
    DdlExecutor ddl,
    PartitionRouting routing,
    ValueFormReader forms,
    OidFailures failures) {
  private static final int FETCHED_VALUES = 1000;
  private static final int MOST_CHARACTERS = 4 << 20;

  @FunctionalInterface
  private interface Finding {
    /** Returns the text that is to stand for the entry. */
    String found(Node table, String column, Entry entry) throws SQLException;
  }

  /** Gives the values that hold these entries' oids the new ones. */
  void replace(Map<Entry, Long> oids) throws SQLException {
    List<Entry> moved =
        oids.keySet().stream().filter(it -> !Long.valueOf(it.oid()).equals(oids.get(it))).toList();
    visit(moved, true, (table, column, entry) -> String.valueOf(oids.get(entry)));
  }

  /** Breaks the first table that follows the source and holds one of these entries' oids. */
  void refuse(List<Entry> entries) throws SQLException {
    visit(
        entries,
        false,
        (table, column, entry) -> {
          throw failures.lost(table, column, entry.referent());
        });
  }

  private void visit(List<Entry> entries, boolean stale, Finding finding) throws SQLException {
    if (entries.isEmpty()) {
      return;
    }
    Map<RegType, Map<String, Entry>> texts = texts(entries);
    for (Node table : holders(stale)) {
      for (Holder column : forms.columns(table).values()) {
        if (column.form().types().anyMatch(texts::containsKey)) {
          rewrite(
              table,
              column,
              (type, name) -> {
                Entry entry = texts.getOrDefault(type, Map.of()).get(name);
                return entry == null ? name : finding.found(table, column.name(), entry);
              });
        }
      }
    }
  }

  /** A new oid may move a row to another partition, so a routed family counts as one table. */
  private Set<Node> holders(boolean stale) throws SQLException {
    Set<Node> holders = new LinkedHashSet<>();
    for (Node table : graph.all()) {
      if (table.applied != null
          && table.holdsRows()
          && (stale || table.live || table.is(Kind.COPY))) {
        boolean routed = table.is(Kind.TABLE) && routing.root(table).isPresent();
        Node root = routed ? graph.node(PartitionRouting.rootId(table).orElseThrow()) : table;
        holders.add(root.applied == null ? table : root);
      }
    }
    return holders;
  }

  /** How the target writes each entry's oid now, as a value of each type that can hold it. */
  private Map<RegType, Map<String, Entry>> texts(List<Entry> entries) throws SQLException {
    Map<RegType, Map<String, Entry>> texts = new EnumMap<>(RegType.class);
    for (RegType type : RegType.values()) {
      List<Entry> own =
          entries.stream().filter(it -> it.referent().catalog().equals(type.catalog())).toList();
      if (!own.isEmpty()) {
        String query = "SELECT o::oid::%s::text FROM unnest(?::text[]) o".formatted(type.sql());
        Object oids = own.stream().map(it -> Long.toString(it.oid())).toArray(String[]::new);
        List<String> names = Queries.texts(connection, query, oids);
        for (int i = 0; i < own.size(); i++) {
          texts.computeIfAbsent(type, absent -> new HashMap<>()).put(names.get(i), own.get(i));
        }
      }
    }
    return texts;
  }

  private void rewrite(Node table, Holder holder, ValueForm.Rewriter<SQLException> rewriter)
      throws SQLException {
    String rows = ddl.catalog().ownRows(table.where());
    InlinedFunctions.plan(connection, table.where().sql(), table.holdsRows());
    String column = Quote.name(holder.name());
    String text = "t." + column + "::text COLLATE \"C\"";
    // The cast from text to regclass takes no oid.
    String update =
        "UPDATE %s t SET %s = v.new::bpchar::%s FROM (VALUES "
            .formatted(rows, column, holder.type());
    String where = ") v (old, new) WHERE " + text + " = v.old";
    List<String> pairs = new ArrayList<>();
    long characters = 0;
    try (Statement statement = Queries.verbatim(connection)) {
      statement.setFetchSize(FETCHED_VALUES);
      try (ResultSet values =
          statement.executeQuery(
              "SELECT DISTINCT %s FROM %s t WHERE %1$s IS NOT NULL".formatted(text, rows))) {
        while (values.next()) {
          String old = values.getString(1);
          String now = holder.form().rewrite(old, rewriter);
          // Rewriting also changes the quotes.
          if (!now.equals(holder.form().rewrite(old, (type, name) -> name))) {
            pairs.add('(' + Quote.literal(old) + ", " + Quote.literal(now) + ')');
            characters += old.length() + now.length();
          }
          if (characters > MOST_CHARACTERS) {
            flush(table, update, pairs, where);
            characters = 0;
          }
        }
      }
    }
    flush(table, update, pairs, where);
  }

  private void flush(Node table, String update, Collection<String> pairs, String where)
      throws SQLException {
    if (pairs.isEmpty()) {
      return;
    }
    String sql = pairs.stream().collect(Collectors.joining(", ", update, where));
    pairs.clear();
    SchemaException failure = ddl.attempt(() -> ddl.write(table, sql)).orElse(null);
    if (failure == null) {
      return;
    }
    if (!SqlStates.is(failure, "23514")) {
      throw failure;
    }
    // Stale rows may keep the old oid, since a snapshot will replace them.
    if (graph.subtree(table).stream().anyMatch(it -> it.live && it.holdsRows())) {
      throw failures.unfit(table, ServerErrors.headline(failure));
    }
  }
}
