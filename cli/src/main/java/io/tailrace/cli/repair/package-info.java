/** The commands that mend a pipeline, or end it. */
@NullMarked
package io.tailrace.cli.repair;

import org.jspecify.annotations.NullMarked;
