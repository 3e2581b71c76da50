/** The replication slot, and whether it still holds the history that an offset needs. */
@NullMarked
package io.tailrace.source.postgres.slot;

import org.jspecify.annotations.NullMarked;
