/**
 * A stand-in for SQL Server: it speaks TDS to the real JDBC driver and runs the small part of T-SQL
 * that the connector and its tests use. It is written from Microsoft's documentation, not checked
 * against a real server, and refuses every statement that it does not know.
 */
@NullMarked
package io.tailrace.testing.mssql.standin;

import org.jspecify.annotations.NullMarked;
