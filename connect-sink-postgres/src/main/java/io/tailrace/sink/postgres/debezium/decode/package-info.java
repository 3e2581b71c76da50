/**
 * Turns change events into row changes, for target tables that exist and that the events may fill.
 */
@NullMarked
package io.tailrace.sink.postgres.debezium.decode;

import org.jspecify.annotations.NullMarked;
