/** Applies Debezium's change events to the target, and keeps their offsets there. */
@NullMarked
package io.tailrace.sink.postgres.debezium;

import org.jspecify.annotations.NullMarked;
