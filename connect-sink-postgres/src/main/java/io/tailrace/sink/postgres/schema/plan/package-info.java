/** Decides the DDL for one object, as steps. Nothing here has a connection. */
@NullMarked
package io.tailrace.sink.postgres.schema.plan;

import org.jspecify.annotations.NullMarked;
