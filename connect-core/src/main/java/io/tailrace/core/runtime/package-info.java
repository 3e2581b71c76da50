/** What every task needs while it runs: threads, connections, retries, metrics and the version. */
@NullMarked
package io.tailrace.core.runtime;

import org.jspecify.annotations.NullMarked;
