/** Checks on the project as a whole: its structure and its generated documentation. */
@NullMarked
package io.tailrace.testing.project;

import org.jspecify.annotations.NullMarked;
