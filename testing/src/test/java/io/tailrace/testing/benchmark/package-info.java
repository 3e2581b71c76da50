/** The end-to-end benchmark of the PostgreSQL source and sink, run by {@code ./benchmark}. */
@NullMarked
package io.tailrace.testing.benchmark;

import org.jspecify.annotations.NullMarked;
