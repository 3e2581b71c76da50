/** Mirrors SQL Server and Azure SQL tables by polling Change Tracking. */
@NullMarked
package io.tailrace.source.mssql;

import org.jspecify.annotations.NullMarked;
