/** Retries quarantined DDL, and notices what somebody has dropped on the target. */
@NullMarked
package io.tailrace.sink.postgres.schema.repair;

import org.jspecify.annotations.NullMarked;
