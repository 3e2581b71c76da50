/** Text as the server stores it, and the bytes in it that UTF-8 has no character for. */
@NullMarked
package io.tailrace.source.postgres.encoding;

import org.jspecify.annotations.NullMarked;
