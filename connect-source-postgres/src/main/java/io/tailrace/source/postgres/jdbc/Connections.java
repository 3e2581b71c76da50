package io.tailrace.source.postgres.jdbc;

import java.sql.Connection;
import java.sql.SQLException;

/** Opens connections to the source: pinned, and in autocommit mode. */
@FunctionalInterface
public interface Connections {
  Connection open() throws SQLException;
}
