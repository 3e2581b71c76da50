/** Each object's wanted and applied item, and the dependencies among the objects. */
@NullMarked
package io.tailrace.sink.postgres.schema.graph;

import org.jspecify.annotations.NullMarked;
