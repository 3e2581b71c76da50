/** The PostgreSQL sink connector: its settings, its checks, and the threads that follow logs. */
@NullMarked
package io.tailrace.sink.postgres;

import org.jspecify.annotations.NullMarked;
