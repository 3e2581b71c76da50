/** Connections to the source, and the loading and running of SQL. */
@NullMarked
package io.tailrace.source.postgres.jdbc;

import org.jspecify.annotations.NullMarked;
