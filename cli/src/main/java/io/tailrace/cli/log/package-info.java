/** {@code tailrace log}: a topic's frames as text. */
@NullMarked
package io.tailrace.cli.log;

import org.jspecify.annotations.NullMarked;
