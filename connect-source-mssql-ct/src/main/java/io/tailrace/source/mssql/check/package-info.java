/** Checks that a database can be mirrored, and that what was read from it can be trusted. */
@NullMarked
package io.tailrace.source.mssql.check;

import org.jspecify.annotations.NullMarked;
