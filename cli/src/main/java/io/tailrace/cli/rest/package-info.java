/** A client for Kafka Connect's REST API. */
@NullMarked
package io.tailrace.cli.rest;

import org.jspecify.annotations.NullMarked;
