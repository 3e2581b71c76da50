/** What the sink keeps in the target's schema {@code tailrace}, and who may write it. */
@NullMarked
package io.tailrace.sink.postgres.state;

import org.jspecify.annotations.NullMarked;
