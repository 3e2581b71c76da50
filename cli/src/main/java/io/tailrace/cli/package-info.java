/** The {@code tailrace} command; each subcommand has a package below this one. */
@NullMarked
package io.tailrace.cli;

import org.jspecify.annotations.NullMarked;
