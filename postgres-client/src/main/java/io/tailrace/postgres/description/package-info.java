/**
 * What the PostgreSQL source says about its catalog, and the sink replays. This is a stored format:
 * fields may be added if their absence has a meaning, and none may be renamed.
 */
@NullMarked
package io.tailrace.postgres.description;

import org.jspecify.annotations.NullMarked;
