/** Checks that a database can be mirrored, and that no table of it was restored. */
@NullMarked
package io.tailrace.source.cockroach.check;

import org.jspecify.annotations.NullMarked;
