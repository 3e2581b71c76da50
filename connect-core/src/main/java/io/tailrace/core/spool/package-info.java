/** Bounded queues on disk for what does not fit in memory. */
@NullMarked
package io.tailrace.core.spool;

import org.jspecify.annotations.NullMarked;
