/** The {@code debezium} output format: one record per row, in Debezium's envelope. */
@NullMarked
package io.tailrace.core.debezium;

import org.jspecify.annotations.NullMarked;
