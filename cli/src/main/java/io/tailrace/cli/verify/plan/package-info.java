/** Matches the tables of a source and a target, and reads the rows of each side. */
@NullMarked
package io.tailrace.cli.verify.plan;

import org.jspecify.annotations.NullMarked;
