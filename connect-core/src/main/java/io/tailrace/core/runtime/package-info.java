/** What every task needs while it runs: backoff, metrics and the release's version. */
@NullMarked
package io.tailrace.core.runtime;

import org.jspecify.annotations.NullMarked;
