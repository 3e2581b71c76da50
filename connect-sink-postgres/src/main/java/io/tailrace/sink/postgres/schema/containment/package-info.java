/** Confines a failure to one object or table, so that the others keep streaming. */
@NullMarked
package io.tailrace.sink.postgres.schema.containment;

import org.jspecify.annotations.NullMarked;
