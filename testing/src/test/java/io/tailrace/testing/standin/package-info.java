/** What the stand-ins for CockroachDB and SQL Server share. */
@NullMarked
package io.tailrace.testing.standin;

import org.jspecify.annotations.NullMarked;
