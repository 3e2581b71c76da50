/** The way in for row data: every row passes here before it reaches the spool or the log. */
@NullMarked
package io.tailrace.core.source.rows;

import org.jspecify.annotations.NullMarked;
