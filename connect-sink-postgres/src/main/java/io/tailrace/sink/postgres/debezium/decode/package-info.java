/** Turns change events into row changes, and into descriptions of the tables that they need. */
@NullMarked
package io.tailrace.sink.postgres.debezium.decode;

import org.jspecify.annotations.NullMarked;
