/** What a source writes: entries and offsets, and the entries' form as frames in Kafka. */
@NullMarked
package io.tailrace.core.log;

import org.jspecify.annotations.NullMarked;
