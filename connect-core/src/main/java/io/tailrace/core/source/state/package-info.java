/** Which tables are streaming, pending or broken, and the journal of entries and offsets. */
@NullMarked
package io.tailrace.core.source.state;

import org.jspecify.annotations.NullMarked;
