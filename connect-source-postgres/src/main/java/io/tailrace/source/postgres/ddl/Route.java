package io.tailrace.source.postgres.ddl;

import io.tailrace.core.model.Layout;
import io.tailrace.source.postgres.catalog.StreamRelation;
import java.util.List;

/** Where the changes of a {@link StreamRelation} go. */
public sealed interface Route {

  /**
   * To the feed.
   *
   * @param positions for each of the layout's fields, its place in a tuple, from 0
   */
  record Rows(Layout layout, List<Integer> positions) implements Route {}

  /**
   * The table of version 1 of the triggers: inserted rows go to {@link SchemaTracker#described}.
   */
  record Events() implements Route {}

  /** Nowhere, though the table is selected: no layout can hold its rows. */
  record Refused(String table, String name, String cause) implements Route {}

  /** Nowhere: the table is not selected, or is broken. */
  record Ignored() implements Route {}
}
