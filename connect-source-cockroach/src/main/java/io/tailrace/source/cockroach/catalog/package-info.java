/**
 * Reads what CockroachDB's catalog says about the selected tables, and which of them cannot be
 * mirrored.
 */
@NullMarked
package io.tailrace.source.cockroach.catalog;

import org.jspecify.annotations.NullMarked;
