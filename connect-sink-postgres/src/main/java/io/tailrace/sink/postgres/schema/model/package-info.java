/** What the target is to have, as values: items, and SQL templates that name objects by id. */
@NullMarked
package io.tailrace.sink.postgres.schema.model;

import org.jspecify.annotations.NullMarked;
