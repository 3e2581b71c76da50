/** The replication stream, and pgoutput's messages in it. */
@NullMarked
package io.tailrace.source.postgres.stream;

import org.jspecify.annotations.NullMarked;
