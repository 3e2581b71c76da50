package io.tailrace.source.postgres.setup;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.postgres.catalog.CatalogObject;
import io.tailrace.source.postgres.jdbc.DecodingQueries;
import io.tailrace.source.postgres.jdbc.SqlFiles;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sets replica identities, and takes back those that Tailrace has set. See identity.sql. */
public final class ReplicaIdentities {
  private static final Logger LOG = LoggerFactory.getLogger(ReplicaIdentities.class);

  private static final String FROM =
      " FROM pg_class c, LATERAL ("
          + SqlFiles.read(ReplicaIdentities.class, "../catalog/identity")
          + ") i WHERE ";

  private ReplicaIdentities() {}

  /** The names of the tables that have an identity of ours, in the publication or needlessly. */
  public static List<String> setFor(Connection connection, String publication) throws SQLException {
    return DecodingQueries.texts(
        connection,
        "SELECT c.oid::regclass::text"
            + FROM
            + """
            c.reloptions IS NOT NULL AND c.relkind = 'r' AND i.ours AND (i.take_back IS NOT NULL OR EXISTS (
              SELECT FROM pg_publication p JOIN pg_publication_rel r ON r.prpubid = p.oid
              WHERE p.pubname = ? AND r.prrelid = c.oid))
            ORDER BY 1
            """,
        publication);
  }

  /**
   * Takes back every identity of ours that no publication needs, one table at a time, so that the
   * application waits for no more than a moment.
   *
   * @return the names of the tables that were busy, or are another role's
   */
  public static List<String> takeBackAll(Connection connection) throws SQLException {
    List<String> left = new ArrayList<>();
    for (CatalogObject table : CatalogObject.all(connection)) {
      if (table.isTable() && table.status().spare() && !takeBackAlone(connection, table)) {
        left.add(table.label());
      }
    }
    return left;
  }

  private static boolean takeBackAlone(Connection connection, CatalogObject table)
      throws SQLException {
    try {
      return Queries.inTransaction(
          connection,
          () -> {
            PublicationKeeper.lock(connection, List.of(table));
            takeBack(connection, table);
            return true;
          });
    } catch (SQLException e) {
      if (SqlStates.is(e, "55P03", "40P01", "42501")) {
        return false;
      }
      throw e;
    }
  }

  /** Gives a locked table the identity that it needs. */
  static void give(Connection connection, CatalogObject table) throws SQLException {
    run(connection, "give", table);
  }

  /** Does nothing unless the locked table's identity is ours, and no publication needs it. */
  static void takeBack(Connection connection, CatalogObject table) throws SQLException {
    run(connection, "take_back", table);
  }

  private static void run(Connection connection, String column, CatalogObject table)
      throws SQLException {
    String query = "SELECT i." + column + FROM + "c.oid = ?::oid";
    for (String command : DecodingQueries.texts(connection, query, table.id())) {
      DecodingQueries.execute(connection, command);
      LOG.info("Changing a replica identity: {}", command);
    }
  }
}
