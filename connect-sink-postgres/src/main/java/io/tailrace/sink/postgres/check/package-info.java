/** What can be learnt about a target before anything runs, without changing it. */
@NullMarked
package io.tailrace.sink.postgres.check;

import org.jspecify.annotations.NullMarked;
