/** Connects to CockroachDB, and tells its errors apart. */
@NullMarked
package io.tailrace.source.cockroach.jdbc;

import org.jspecify.annotations.NullMarked;
