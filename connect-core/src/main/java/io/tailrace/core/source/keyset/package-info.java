/** Table snapshots in chunks along the key, for databases that export no snapshot. */
@NullMarked
package io.tailrace.core.source.keyset;

import org.jspecify.annotations.NullMarked;
