/** Remembers the mirrored tables, and compares them with the catalog. */
@NullMarked
package io.tailrace.source.cockroach.schema;

import org.jspecify.annotations.NullMarked;
