/** Keeps the target from running untrusted code, computing other values or showing more. */
@NullMarked
package io.tailrace.sink.postgres.schema.safety;

import org.jspecify.annotations.NullMarked;
