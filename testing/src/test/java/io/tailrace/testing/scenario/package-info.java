/** Runs the files in {@code src/test/resources/scenarios}. */
@NullMarked
package io.tailrace.testing.scenario;

import org.jspecify.annotations.NullMarked;
