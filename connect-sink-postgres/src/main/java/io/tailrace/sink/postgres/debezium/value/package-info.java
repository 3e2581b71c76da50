/**
 * Turns Debezium's field types into PostgreSQL's types, and their values into PostgreSQL's text.
 */
@NullMarked
package io.tailrace.sink.postgres.debezium.value;

import org.jspecify.annotations.NullMarked;
