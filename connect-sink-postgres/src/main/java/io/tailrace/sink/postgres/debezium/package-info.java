/**
 * Applies change events in Debezium's format: their thread, their transactions and their offsets.
 */
@NullMarked
package io.tailrace.sink.postgres.debezium;

import org.jspecify.annotations.NullMarked;
