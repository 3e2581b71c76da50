/** A Kafka broker and Connect workers as child processes that listen on loopback only. */
@NullMarked
package io.tailrace.cli.local;

import org.jspecify.annotations.NullMarked;
