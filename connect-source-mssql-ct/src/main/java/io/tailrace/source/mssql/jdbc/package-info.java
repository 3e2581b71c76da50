/** Runs statements on SQL Server, and tells its errors apart. */
@NullMarked
package io.tailrace.source.mssql.jdbc;

import org.jspecify.annotations.NullMarked;
