/** {@code tailrace mirror}: one pipeline, on a broker and a worker of its own. */
@NullMarked
package io.tailrace.cli.mirror;

import org.jspecify.annotations.NullMarked;
