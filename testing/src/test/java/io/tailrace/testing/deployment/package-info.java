/** The zips and the example configs. */
@NullMarked
package io.tailrace.testing.deployment;

import org.jspecify.annotations.NullMarked;
