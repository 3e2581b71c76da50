/** Tells whether a target equals its source, while both are being written. */
@NullMarked
package io.tailrace.cli.verify;

import org.jspecify.annotations.NullMarked;
