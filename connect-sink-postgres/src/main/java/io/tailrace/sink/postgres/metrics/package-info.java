/** What the sink publishes over JMX. */
@NullMarked
package io.tailrace.sink.postgres.metrics;

import org.jspecify.annotations.NullMarked;
