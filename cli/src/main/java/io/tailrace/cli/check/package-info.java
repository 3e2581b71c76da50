/** Runs the checks of the connectors without a worker. */
@NullMarked
package io.tailrace.cli.check;

import org.jspecify.annotations.NullMarked;
