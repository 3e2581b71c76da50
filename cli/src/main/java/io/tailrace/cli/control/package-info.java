/** How a command waits, fails and cleans up. */
@NullMarked
package io.tailrace.cli.control;

import org.jspecify.annotations.NullMarked;
