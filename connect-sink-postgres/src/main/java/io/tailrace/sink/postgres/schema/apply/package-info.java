/** Changes one object: reads the facts, has the steps planned and run, and updates the graph. */
@NullMarked
package io.tailrace.sink.postgres.schema.apply;

import org.jspecify.annotations.NullMarked;
