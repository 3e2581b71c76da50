/** Applies a topic in Tailrace's log format: one thread and one session for each. */
@NullMarked
package io.tailrace.sink.postgres.log;

import org.jspecify.annotations.NullMarked;
