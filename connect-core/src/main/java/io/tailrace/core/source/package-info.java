/** Fits a source into Kafka Connect: the base classes of connector and task, and its threads. */
@NullMarked
package io.tailrace.core.source;

import org.jspecify.annotations.NullMarked;
