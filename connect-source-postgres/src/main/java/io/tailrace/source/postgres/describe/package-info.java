/** Turns the catalog's facts into the descriptions that go into the log. */
@NullMarked
package io.tailrace.source.postgres.describe;

import org.jspecify.annotations.NullMarked;
