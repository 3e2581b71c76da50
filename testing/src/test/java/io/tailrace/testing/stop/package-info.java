/** Tasks that are stopped in the middle of something. */
@NullMarked
package io.tailrace.testing.stop;

import org.jspecify.annotations.NullMarked;
