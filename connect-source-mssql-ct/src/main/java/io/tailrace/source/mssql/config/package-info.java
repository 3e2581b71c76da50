/** Reads the connector's settings and its URL. */
@NullMarked
package io.tailrace.source.mssql.config;

import org.jspecify.annotations.NullMarked;
