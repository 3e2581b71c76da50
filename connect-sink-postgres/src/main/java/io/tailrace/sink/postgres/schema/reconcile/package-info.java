/** Leads the target to the wanted schema, object by object in dependency order. */
@NullMarked
package io.tailrace.sink.postgres.schema.reconcile;

import org.jspecify.annotations.NullMarked;
