/** The sink's settings. */
@NullMarked
package io.tailrace.sink.postgres.config;

import org.jspecify.annotations.NullMarked;
