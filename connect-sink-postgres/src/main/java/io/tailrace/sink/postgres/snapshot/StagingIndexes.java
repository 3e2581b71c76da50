package io.tailrace.sink.postgres.snapshot;

import io.tailrace.postgres.Quote;
import io.tailrace.postgres.description.IndexDetails;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.translate.TableItems;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** The indexes of a staging table, and what becomes of them when that becomes the table. */
record StagingIndexes(SchemaGraph graph, DdlExecutor ddl) {

  /** The statements that index the key; none if there is no key, or it has its index. */
  List<String> forKey(Node table, Node staging) throws SQLException {
    List<String> key = staging.want().members().keyNames();
    Place index = keyIndex(staging);
    if (key.isEmpty() || uniqueness(index).isPresent()) {
      return List.of();
    }
    // Rows may share a deferrable key for a moment.
    String unique = hasDeferrableKey(table) ? "" : "UNIQUE ";
    String columns = staging.where().sql() + " (" + Quote.names(key) + ")";
    return List.of(
        "CREATE %sINDEX %s ON %s".formatted(unique, Quote.name(index.name()), columns),
        "ANALYZE " + columns);
  }

  void dropKey(Node staging) throws SQLException {
    ddl.run(staging, "DROP INDEX IF EXISTS " + keyIndex(staging).sql());
  }

  /** Gives a table the indexes that it had under a staging table's name, or drops them. */
  void adopt(Node table, String stagingName) throws SQLException {
    Place index = new Place(table.where().schema(), stagingName + "_key");
    Optional<Boolean> unique = uniqueness(index);
    if (unique.isPresent() && !(unique.get() && becomesKey(table, index))) {
      ddl.run(table, "DROP INDEX " + index.sql());
    }
  }

  /** The index serves as the primary key if that is no more than a list of columns. */
  private boolean becomesKey(Node table, Place index) throws SQLException {
    String plain = TableItems.keyDefinition(table.id, table.want().members().key());
    for (Node key : graph.wanters(table)) {
      if (key.is(Kind.KEY) && key.want().statements().create().endsWith(plain)) {
        String name =
            key.want().name().isEmpty() ? table.where().name() + "_pkey" : key.want().name();
        String add =
            "ALTER TABLE %s ADD CONSTRAINT %s PRIMARY KEY USING INDEX %s"
                .formatted(table.where().sql(), Quote.name(name), Quote.name(index.name()));
        if (ddl.attempt(() -> ddl.run(table, add)).isPresent()) {
          return false;
        }
        graph.place(key, new Place("", name));
        graph.apply(key, key.want());
        return true;
      }
    }
    return false;
  }

  private boolean hasDeferrableKey(Node table) {
    return graph.wanters(table).stream()
        .anyMatch(
            part ->
                part.is(Kind.KEY)
                    && part.details() instanceof IndexDetails key
                    && key.definition().sql().contains(" DEFERRABLE"));
  }

  /** Empty if there is no such index. */
  private Optional<Boolean> uniqueness(Place index) throws SQLException {
    String query = "SELECT indisunique FROM pg_index WHERE indexrelid = " + Probes.oid(index);
    return ddl.catalog().rows(query).stream().map(row -> row.get(0).equals("t")).findAny();
  }

  private static Place keyIndex(Node staging) {
    return new Place(Place.SINK_SCHEMA, staging.where().name() + "_key");
  }
}
