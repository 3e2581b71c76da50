/** The connector's settings. */
@NullMarked
package io.tailrace.source.cockroach.config;

import org.jspecify.annotations.NullMarked;
