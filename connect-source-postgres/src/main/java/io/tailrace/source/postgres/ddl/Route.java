package io.tailrace.source.postgres.ddl;

import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.source.postgres.catalog.StreamRelation;
import java.util.function.Consumer;

/** Where the changes of a {@link StreamRelation} go. */
public sealed interface Route {

  /**
   * To the feed.
   *
   * @param width the number of columns in a tuple
   * @param positions for each of the layout's fields, its place in a tuple, from 0
   * @param observer must see each row before the feed does
   */
  @SuppressWarnings("ArrayRecordComponent") // Read for every row, and never compared.
  record Rows(Layout layout, int width, int[] positions, Consumer<Row> observer) implements Route {}

  /** The table of version 1 of the triggers: inserted rows go to {@link SchemaTracker#eventRow}. */
  record Events() implements Route {}

  /** Nowhere, though the table is selected: no layout can hold its rows. */
  record Refused(String table, String name, String cause) implements Route {}

  /** Nowhere: the table is not selected, or is broken. */
  record Ignored() implements Route {}
}
