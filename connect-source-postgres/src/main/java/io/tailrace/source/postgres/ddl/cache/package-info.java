/** The schema at the stream's position, and the checks for changes to the text of values. */
@NullMarked
package io.tailrace.source.postgres.ddl.cache;

import org.jspecify.annotations.NullMarked;
