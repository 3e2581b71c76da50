/** Reads the events that the event triggers write into the WAL. */
@NullMarked
package io.tailrace.source.postgres.ddl.event;

import org.jspecify.annotations.NullMarked;
