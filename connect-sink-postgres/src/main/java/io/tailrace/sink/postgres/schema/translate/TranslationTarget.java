package io.tailrace.sink.postgres.schema.translate;

import io.tailrace.postgres.description.ColumnDetails;
import io.tailrace.sink.postgres.schema.model.Place;
import java.sql.SQLException;

/** What the translation of descriptions needs to know of the target. */
public interface TranslationTarget {
  /** The server's major version. */
  int serverVersion();

  /**
   * Fails unless the target computes the same values for a generated column as the source.
   *
   * @param table as the source names it
   */
  void requireSameValues(Place table, ColumnDetails column) throws SQLException;
}
