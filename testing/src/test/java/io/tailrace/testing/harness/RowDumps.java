package io.tailrace.testing.harness;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.planner.InlinedFunctions;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/**
 * Compares what {@code COPY} prints on both sides, so that a fault which {@code verify} shares with
 * the connectors cannot hide. Each line is hashed and the hashes are added up, which compares as
 * sorting would, in constant memory.
 */
final class RowDumps {
  /** A partition key that goes by oids puts rows elsewhere, so its family counts as one table. */
  private static final String TABLES =
      """
      SELECT c.oid::regclass, coalesce((
          SELECT pg_partition_root(c.oid) FROM pg_partition_ancestors(c.oid)
            JOIN pg_partitioned_table ON partrelid = relid
          WHERE partstrat = 'h' OR partexprs IS NOT NULL OR EXISTS (
            SELECT FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
            WHERE attrelid = relid AND attnum = ANY (partattrs) AND (typname ~ '^_?reg' OR t.oid >= 16384))
          LIMIT 1), c.oid)::regclass,
        (SELECT coalesce(string_agg(quote_ident(attname), ', ' ORDER BY quote_ident(attname) COLLATE "C"), '')
         FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped)
      FROM pg_class c
      WHERE relkind = 'r' AND relpersistence = 'p'
        AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema', 'tailrace')
      """;

  private record Table(String name, String family, String columns) {}

  private RowDumps() {}

  /** A text for each of the source's tables whose rows the target does not have exactly. */
  static List<String> differences(Connection source, Connection target) throws SQLException {
    List<Table> tables =
        Queries.list(
            source, TABLES, row -> new Table(row.getString(1), row.getString(2), row.getString(3)));
    Map<String, Long> balance = new HashMap<>();
    for (Table table : tables) {
      balance.merge(table.family(), digest(source, table) - digest(target, table), Long::sum);
    }
    return balance.entrySet().stream()
        .filter(family -> family.getValue() != 0)
        .map(family -> "COPY prints other rows for " + family.getKey())
        .toList();
  }

  private static long digest(Connection connection, Table table) throws SQLException {
    connection.setAutoCommit(false);
    InlinedFunctions.plan(connection, table.name(), true);
    CopyOut copy =
        connection
            .unwrap(PGConnection.class)
            .getCopyAPI()
            .copyOut(
                "COPY (SELECT %s FROM ONLY %s) TO STDOUT".formatted(table.columns(), table.name()));
    long sum = 0;
    for (byte[] line = copy.readFromCopy(); line != null; line = copy.readFromCopy()) {
      sum += UUID.nameUUIDFromBytes(line).getMostSignificantBits();
    }
    connection.setAutoCommit(true);
    return sum;
  }
}
