/** Tells a log's objects from the user's and from other logs', and protects those. */
@NullMarked
package io.tailrace.sink.postgres.schema.ownership;

import org.jspecify.annotations.NullMarked;
