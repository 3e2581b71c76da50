/** Real PostgreSQL servers and throwaway databases, for the tests of every module. */
@NullMarked
package io.tailrace.postgres.testing;

import org.jspecify.annotations.NullMarked;
