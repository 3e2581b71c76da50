/**
 * The background thread that takes catalog snapshots, keeps the publication and polls sequences.
 */
@NullMarked
package io.tailrace.source.postgres.ddl.watch;

import org.jspecify.annotations.NullMarked;
