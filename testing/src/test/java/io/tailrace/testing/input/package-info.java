/** Records and settings that the connectors must refuse. */
@NullMarked
package io.tailrace.testing.input;

import org.jspecify.annotations.NullMarked;
