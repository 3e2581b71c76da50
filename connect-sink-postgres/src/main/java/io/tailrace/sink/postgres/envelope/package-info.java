/** Reads change events in Debezium's envelope, and hands their rows to the writer. */
@NullMarked
package io.tailrace.sink.postgres.envelope;

import org.jspecify.annotations.NullMarked;
