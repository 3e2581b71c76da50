/** The PostgreSQL source's settings. */
@NullMarked
package io.tailrace.source.postgres.config;

import org.jspecify.annotations.NullMarked;
