/** Opens a sinkless changefeed, reads its messages, and gathers them into resolved windows. */
@NullMarked
package io.tailrace.source.cockroach.feed;

import org.jspecify.annotations.NullMarked;
