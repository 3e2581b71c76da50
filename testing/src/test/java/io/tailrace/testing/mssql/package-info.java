/** The SQL Server connector's tests, written in plain SQL for the stand-in and the real server. */
@NullMarked
package io.tailrace.testing.mssql;

import org.jspecify.annotations.NullMarked;
