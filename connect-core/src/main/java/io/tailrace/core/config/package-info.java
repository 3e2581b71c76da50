/** Settings that connectors share, and the reporting of checks on them. */
@NullMarked
package io.tailrace.core.config;

import org.jspecify.annotations.NullMarked;
