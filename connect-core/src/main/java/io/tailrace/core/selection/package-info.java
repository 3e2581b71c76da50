/** The rules that select tables and columns, and what they have matched. */
@NullMarked
package io.tailrace.core.selection;

import org.jspecify.annotations.NullMarked;
