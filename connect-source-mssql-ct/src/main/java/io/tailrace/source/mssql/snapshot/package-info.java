/** Reads the chunks of table snapshots. */
@NullMarked
package io.tailrace.source.mssql.snapshot;

import org.jspecify.annotations.NullMarked;
