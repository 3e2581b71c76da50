/** Schema changes, from a PostgreSQL source's commands to the target's catalog. */
@NullMarked
package io.tailrace.testing.ddl;

import org.jspecify.annotations.NullMarked;
