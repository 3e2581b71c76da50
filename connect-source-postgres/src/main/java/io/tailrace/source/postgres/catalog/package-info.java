/** What PostgreSQL's catalog says about objects, as records, and the queries that read them. */
@NullMarked
package io.tailrace.source.postgres.catalog;

import org.jspecify.annotations.NullMarked;
