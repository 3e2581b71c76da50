/** Every row that a source hands over passes here, before it is buffered or encoded. */
@NullMarked
package io.tailrace.core.source.rows;

import org.jspecify.annotations.NullMarked;
