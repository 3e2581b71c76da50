/** Follows the changefeed, and passes on each window of changes as one transaction. */
@NullMarked
package io.tailrace.source.cockroach.stream;

import org.jspecify.annotations.NullMarked;
