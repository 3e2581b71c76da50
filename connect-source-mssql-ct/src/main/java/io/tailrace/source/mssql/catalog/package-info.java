/** Reads what the catalog says of a database and its tables. */
@NullMarked
package io.tailrace.source.mssql.catalog;

import org.jspecify.annotations.NullMarked;
