package io.tailrace.source.postgres.setup;

import io.tailrace.source.postgres.jdbc.DecodingQueries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/**
 * What matters of a publication's options.
 *
 * @param keepable the role may change it, and it is not one of all tables
 * @param partial it leaves out an operation, or hides which partition a change is in
 */
record PublicationOptions(boolean keepable, boolean partial, boolean lacksGenerated) {
  /** The options under which the stream has every change, with the partition that it is in. */
  static final String COMPLETE =
      "publish = 'insert, update, delete, truncate', publish_via_partition_root = false";

  private static final String QUERY =
      """
      SELECT json_build_object('keepable', pg_has_role(pubowner, 'USAGE') AND NOT puballtables,
        'partial', pubviaroot OR NOT (pubinsert AND pubupdate AND pubdelete AND pubtruncate),
        'lacksGenerated', to_json(p) ->> 'pubgencols' = 'n')
      FROM pg_publication p WHERE pubname = ?
      """;

  /** Empty if the publication does not exist. */
  static Optional<PublicationOptions> read(Connection connection, String name) throws SQLException {
    return DecodingQueries.json(connection, PublicationOptions.class, QUERY, name).stream()
        .findAny();
  }

  /** PostgreSQL 18 refuses updates under FULL unless generated columns are published too. */
  static String clause(Connection connection) throws SQLException {
    return connection.getMetaData().getDatabaseMajorVersion() < 18
        ? "(" + COMPLETE + ")"
        : "(" + COMPLETE + ", publish_generated_columns = stored)";
  }
}
