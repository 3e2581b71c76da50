/** Writes row changes to a PostgreSQL database, set-wise. It knows nothing of logs or of Kafka. */
@NullMarked
package io.tailrace.sink.postgres.write;

import org.jspecify.annotations.NullMarked;
