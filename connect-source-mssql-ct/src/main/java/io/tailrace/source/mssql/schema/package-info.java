/** Remembers the mirrored tables, and compares them with the catalog. */
@NullMarked
package io.tailrace.source.mssql.schema;

import org.jspecify.annotations.NullMarked;
