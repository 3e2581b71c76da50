/** Reads the target's catalog, and stores what the sink knows of its schema. */
@NullMarked
package io.tailrace.sink.postgres.schema.catalog;

import org.jspecify.annotations.NullMarked;
