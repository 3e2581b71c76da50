/**
 * Keeps the target's schema in step with the descriptions in a log, and builds copies of tables.
 */
@NullMarked
package io.tailrace.sink.postgres.schema;

import org.jspecify.annotations.NullMarked;
