/**
 * Compares a source's catalog with the tables that the log has, and tells the feed what differs.
 */
@NullMarked
package io.tailrace.core.source.catalog;

import org.jspecify.annotations.NullMarked;
