/** Maps a table to PostgreSQL's types, and reads its rows as PostgreSQL text. */
@NullMarked
package io.tailrace.source.mssql.row;

import org.jspecify.annotations.NullMarked;
