package io.tailrace.core.sink.api;

import io.tailrace.core.model.Description;
import io.tailrace.core.model.Table;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * The part of a {@link Target} that applies DDL. Descriptions arrive in log order, also those of
 * tables that are not live. Describing a table does not create it: only {@link #create}, {@link
 * #keep} and the end of a snapshot do.
 */
public interface SchemaApplier {

  /** The source has started over: its ids may now mean other objects, and no table is live. */
  default void startOver() throws SQLException {}

  /**
   * Why a described table cannot be mirrored, if that is known without trying. Unlike an exception,
   * this costs no rollback.
   */
  default Optional<String> obstacle(String table) throws SQLException {
    return Optional.empty();
  }

  /** Follows the descriptions as far as stale rows allow, and returns whether any was new. */
  boolean describe(List<Description> descriptions) throws SQLException;

  /** Makes a described table exist, empty and live. */
  void create(String table) throws SQLException;

  /** Makes a table live with the rows it has; if it is missing, creates it or fails. */
  void keep(Table table, boolean create) throws SQLException;

  /** Whether a table's rows follow the source. Stale rows need not fit its later descriptions. */
  void setLive(String table, boolean live) throws SQLException;
}
