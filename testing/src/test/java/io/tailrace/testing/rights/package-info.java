/** Pipelines whose roles have no more than docs/privileges.md gives them. */
@NullMarked
package io.tailrace.testing.rights;

import org.jspecify.annotations.NullMarked;
