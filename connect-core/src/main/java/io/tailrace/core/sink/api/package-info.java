/** What a target database implements to follow a log, and what it stores to resume. */
@NullMarked
package io.tailrace.core.sink.api;

import org.jspecify.annotations.NullMarked;
