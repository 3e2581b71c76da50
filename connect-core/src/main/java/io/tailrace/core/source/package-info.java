/**
 * Fits a source into Kafka Connect: the base classes of connectors and tasks, and a task's threads.
 */
@NullMarked
package io.tailrace.core.source;

import org.jspecify.annotations.NullMarked;
