/** A source's life cycle: opening, reading, reconnecting and starting over. */
@NullMarked
package io.tailrace.core.source.run;

import org.jspecify.annotations.NullMarked;
