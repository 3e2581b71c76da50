/**
 * A stand-in for CockroachDB: an in-memory, multi-version store behind the PostgreSQL wire
 * protocol. It is written from CockroachDB's documentation and is no evidence of what a real server
 * does.
 */
@NullMarked
package io.tailrace.testing.cockroach.standin;

import org.jspecify.annotations.NullMarked;
