/**
 * Turns rows in CockroachDB's JSON into PostgreSQL text, and reads them from tables as of a
 * timestamp.
 */
@NullMarked
package io.tailrace.source.cockroach.row;

import org.jspecify.annotations.NullMarked;
