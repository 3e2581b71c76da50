/** Tailrace beside the real Debezium, in both directions. */
@NullMarked
package io.tailrace.testing.debezium;

import org.jspecify.annotations.NullMarked;
