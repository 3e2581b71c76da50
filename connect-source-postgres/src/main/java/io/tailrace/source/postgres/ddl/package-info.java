/** Follows schema changes for the stream, from DDL events and from catalog snapshots. */
@NullMarked
package io.tailrace.source.postgres.ddl;

import org.jspecify.annotations.NullMarked;
