/** Data that is larger than the worker's memory. */
@NullMarked
package io.tailrace.testing.size;

import org.jspecify.annotations.NullMarked;
