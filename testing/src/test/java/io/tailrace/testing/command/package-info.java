/** The {@code tailrace} command, run as users run it. */
@NullMarked
package io.tailrace.testing.command;

import org.jspecify.annotations.NullMarked;
