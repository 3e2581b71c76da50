/** Connections to the target, and the threads that work on them and reconnect. */
@NullMarked
package io.tailrace.sink.postgres.session;

import org.jspecify.annotations.NullMarked;
