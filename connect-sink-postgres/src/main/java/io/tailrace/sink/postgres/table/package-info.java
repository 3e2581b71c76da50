/** A table of the target, as those who write its rows need to know it. */
@NullMarked
package io.tailrace.sink.postgres.table;

import org.jspecify.annotations.NullMarked;
