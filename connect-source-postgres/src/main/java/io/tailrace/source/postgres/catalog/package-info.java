/**
 * The source's catalog: the publication, the event triggers, and the descriptions that come from
 * them or from looking.
 */
@NullMarked
package io.tailrace.source.postgres.catalog;

import org.jspecify.annotations.NullMarked;
