/**
 * What the connector needs in the database: checks, event triggers, registration and publication.
 */
@NullMarked
package io.tailrace.source.postgres.setup;

import org.jspecify.annotations.NullMarked;
