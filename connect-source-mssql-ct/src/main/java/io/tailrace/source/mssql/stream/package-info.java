/** Polls Change Tracking, and passes on each window of changes as one transaction. */
@NullMarked
package io.tailrace.source.mssql.stream;

import org.jspecify.annotations.NullMarked;
