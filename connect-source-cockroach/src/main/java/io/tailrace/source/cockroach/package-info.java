/**
 * The CockroachDB source connector: follows a changefeed and the catalog from one consistent state
 * to the next.
 */
@NullMarked
package io.tailrace.source.cockroach;

import org.jspecify.annotations.NullMarked;
