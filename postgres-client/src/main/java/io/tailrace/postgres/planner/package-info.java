/** Lets a pinned session plan queries of tables whose indexes run the user's functions. */
@NullMarked
package io.tailrace.postgres.planner;

import org.jspecify.annotations.NullMarked;
