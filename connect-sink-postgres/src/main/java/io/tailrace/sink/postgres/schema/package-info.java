/** Leads the target to the schema that a log describes, object by object in dependency order. */
@NullMarked
package io.tailrace.sink.postgres.schema;

import org.jspecify.annotations.NullMarked;
