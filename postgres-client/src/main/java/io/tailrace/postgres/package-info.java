/** Reaches a server that speaks the PostgreSQL protocol: URLs, sessions, quoting, error classes. */
@NullMarked
package io.tailrace.postgres;

import org.jspecify.annotations.NullMarked;
