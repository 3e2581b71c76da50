/** The life cycle of a source: runs, units, copies and offsets. */
@NullMarked
package io.tailrace.core.source;

import org.jspecify.annotations.NullMarked;
