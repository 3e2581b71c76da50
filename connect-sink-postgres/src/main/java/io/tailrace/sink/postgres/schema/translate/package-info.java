/** Turns the source's descriptions into the items that are wanted on the target. */
@NullMarked
package io.tailrace.sink.postgres.schema.translate;

import org.jspecify.annotations.NullMarked;
