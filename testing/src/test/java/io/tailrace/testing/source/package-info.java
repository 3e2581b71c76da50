/** What the tests of the CockroachDB and SQL Server sources share. */
@NullMarked
package io.tailrace.testing.source;

import org.jspecify.annotations.NullMarked;
