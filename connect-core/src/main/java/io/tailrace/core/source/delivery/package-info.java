/** Hands records to Connect at Kafka's pace, and explains a send that Kafka refuses. */
@NullMarked
package io.tailrace.core.source.delivery;

import org.jspecify.annotations.NullMarked;
