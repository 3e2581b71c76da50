/** Translates values of {@code regclass} and similar types into the target's oids. */
@NullMarked
package io.tailrace.sink.postgres.schema.oid;

import org.jspecify.annotations.NullMarked;
