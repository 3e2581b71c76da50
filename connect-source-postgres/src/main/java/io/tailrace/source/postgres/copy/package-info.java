/** Tables read from an exported snapshot, in short ranges. */
@NullMarked
package io.tailrace.source.postgres.copy;

import org.jspecify.annotations.NullMarked;
