/** What a source for a database implements, and what it is given to work with. */
@NullMarked
package io.tailrace.core.source.api;

import org.jspecify.annotations.NullMarked;
