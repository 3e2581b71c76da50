package io.tailrace.sink.postgres.write;

import java.util.List;

/**
 * A statement that takes many rows at once.
 *
 * @param fields the fields whose arrays are its parameters, in ascending order. If there are none,
 *     its one parameter is the number of rows
 * @param strict it must affect exactly as many rows as it is given
 */
record DmlStatement(String sql, List<Integer> fields, Planning planning, boolean strict) {

  /** What the planner is told. A target's statistics lag far behind its rows. */
  enum Planning {
    /** The statement has only one plan. */
    ANY,
    /** Plan once, and reach every row through an index. */
    BY_INDEX,
    /** Plan each time, for the size that the table and the batch have now. */
    BY_COST
  }
}
