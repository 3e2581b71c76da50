/** Connector configurations, as files hold them and as a worker does. */
@NullMarked
package io.tailrace.cli.config;

import org.jspecify.annotations.NullMarked;
