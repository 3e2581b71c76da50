/** The PostgreSQL source, as its database sees it. */
@NullMarked
package io.tailrace.testing.postgres;

import org.jspecify.annotations.NullMarked;
