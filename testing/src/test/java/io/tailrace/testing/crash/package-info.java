/** A pipeline under load whose processes and links fail. */
@NullMarked
package io.tailrace.testing.crash;

import org.jspecify.annotations.NullMarked;
