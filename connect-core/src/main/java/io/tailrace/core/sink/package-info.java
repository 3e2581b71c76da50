/** The rules by which a sink follows a log, apart from any database. */
@NullMarked
package io.tailrace.core.sink;

import org.jspecify.annotations.NullMarked;
