/** What an operator uses: the commands, Connect's offset endpoints, metrics and logs. */
@NullMarked
package io.tailrace.testing.operations;

import org.jspecify.annotations.NullMarked;
