/**
 * Tests of the CockroachDB source, written in plain SQL against a server at a URL, and the
 * benchmark of its reader.
 */
@NullMarked
package io.tailrace.testing.cockroach;

import org.jspecify.annotations.NullMarked;
